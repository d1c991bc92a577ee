// One session's side of the conversation with the engine. What is new is read off each request's messages.
import { permit, refuseWrite } from './permission.mjs'
import { View, resultsOf, typed } from './view.mjs'

export class Session {
  summarising = false // the next request is for the host's summary
  #view = new View()
  #start // as the engine took it
  #user // the message that `#start` was worked out for
  #known // the ids of the results and user messages passed on; unset until the stored view has been loaded
  #saved = ''
  #answer // the parts of the answer that is streaming
  #offered = []
  #hide = []

  /** @param {import('../../link/client.mjs').Client} link */
  constructor(host, link, id) {
    this.host = host
    this.link = link
    this.id = id
  }

  get parent() {
    return this.#start?.parent
  }

  async request(messages) {
    const user = messages.findLast(message => message.info.role === 'user')?.info
    const summarising = this.summarising
    this.summarising = false
    this.#answer = summarising ? undefined : new Map()
    // Whatever goes wrong with this step, earlier ones must go out as they did before.
    if (!summarising) await this.link.attempt(() => this.#step(messages, user))
    // The user may hand the session to an agent that has no `recover`, which must then see the originals.
    if (this.#start?.can.recover || !this.#view.needsRecover) this.#view.shorten(messages)
    if (!summarising) this.#view.inject(messages, user)
  }

  hidden() {
    return [...this.#hide, ...this.host.ours.filter(name => !this.#offered.includes(name))]
  }

  streamed(part) {
    if (part.type !== 'step-finish') return void this.#answer?.set(part.id, part)
    if (!this.#answer || !this.#start) return
    const parts = [...this.#answer.values()].filter(each => each.messageID === part.messageID)
    const { input, output, reasoning, cache } = part.tokens
    this.#answer = undefined
    this.link.tell('assistant', this.id, {
      text: typed({ parts }),
      calls: parts
        .filter(each => each.type === 'tool')
        .map(each => ({ id: each.id, name: each.tool, arguments: each.state.input })),
      usage: { input, cache_read: cache.read, cache_write: cache.write, output: output + reasoning },
    })
  }

  denial(tool, given) {
    return this.#start && !this.host.ours.includes(tool) && this.link.denial(this.id, tool, given)
  }

  /** The host stores the whole reply. It is shortened with the other results, for the next request. */
  async call(tool, given, call) {
    const { rules } = await this.host.session(this.id, call.agent)
    const fields = { tool, arguments: given, shorten: false }
    let ran
    const allow = {
      command: (command, cwd) => {
        ran = command
        return permit(this.host, rules, call, command, cwd)
      },
      write: () => refuseWrite(rules),
    }
    const reply = await this.link.call(this.id, fields, allow, call.abort)
    if (reply.is_error) throw new Error(reply.text)
    return { title: ran ?? '', output: reply.text, metadata: ran ? { ran } : {} }
  }

  async command(text) {
    if (!this.#start) await this.link.attempt(() => this.#begin())
    return this.link.ask('command', this.id, { text })
  }

  end() {
    if (this.#start) this.link.tell('end', this.id)
  }

  async #step(messages, user) {
    const results = resultsOf(messages, this.host.ours)
    if (!(await this.#begin(user)) || !(this.#known || (await this.#adoptHistory(messages, results)))) {
      return // what goes out unchanged now is taken up as it stands, later
    }
    this.#reportLosses(messages, results)
    this.#view.needsRecover ||= this.#start.can.recover
    const after = messages.at(-1).info.id
    const append = reply => reply.inject && this.#view.injected.push({ after, text: reply.inject })
    // Sent together: the bridge answers in order, and the request waits only once.
    const fresh = [...results.values()].filter(fields => this.#isNew(fields.call_id))
    const said = messages.filter(({ info }) => info.role === 'user' && this.#isNew(info.id)).map(typed)
    const [shown, recalled, reply] = await Promise.all([
      Promise.all(fresh.map(fields => this.link.ask('result', this.id, fields))),
      Promise.all(said.filter(Boolean).map(text => this.link.ask('user', this.id, { text }))),
      this.link.ask('step', this.id),
    ])
    fresh.forEach(({ call_id: id }, at) => (this.#view.results[id] = shown[at].text))
    recalled.forEach(append)
    this.#apply(reply)
    if (reply.rewrite) {
      this.#view.rewrite(reply.rewrite)
      this.link.tell('aged', this.id, { applied: true })
    }
    // Providers refuse reasoning that follows a change to the history or to the tools.
    const hidden = this.hidden().join()
    if (reply.rewrite || hidden !== (this.#view.hidden ?? hidden)) {
      this.#view.reasoningThrough = messages.findLast(({ info }) => info.role === 'assistant')?.info.time.created ?? 0
    }
    this.#view.hidden = hidden
    append(reply)
    const saved = JSON.stringify(this.#view.saved)
    if (saved !== this.#saved) this.link.tell('saved', this.id, { data: this.#view.saved })
    this.#saved = saved
  }

  /** Start, and again when a new message comes with another model or other rights. */
  async #begin(user) {
    if (this.#start && this.#user === user?.id) return true
    const fields = await this.host.describe(this.id, user)
    if (JSON.stringify(fields) !== JSON.stringify(this.#start)) {
      const reply = await this.link.start(this.id, fields)
      if (reply.error) return false
      this.#start = fields
      this.#apply({ hide: [], ...reply })
    }
    this.#user = user?.id
    const tools = user && (await this.link.attempt(() => this.host.catalogue(user.model)))
    if (tools) this.link.tell('catalogue', this.id, { tools })
    return true
  }

  /** Load the view of an earlier process. History that dopt has not seen is stored as it stands, so that it can age. */
  async #adoptHistory(messages, results) {
    const { unknown } = await this.link.ask('kept', this.id, { calls: [...results.keys()] })
    const { data, rewrite } = await this.link.ask('saved', this.id)
    if (!unknown || !rewrite) return false
    this.#view.load(data ?? { summary: summaryOf(messages) })
    this.#view.rewrite(rewrite)
    for (const id of unknown) await this.link.ask('result', this.id, { ...results.get(id), deadline: 0 })
    const answered = messages.slice(0, messages.findLastIndex(message => message.info.role === 'assistant') + 1)
    this.#known = new Set([
      ...results.keys(),
      ...answered.flatMap(({ info }) => (info.role === 'user' ? [info.id] : [])),
    ])
    return true
  }

  /** The host summarises, prunes and undoes without a word. The engine must not point to what has gone. */
  #reportLosses(messages, results) {
    const present = new Set([...results.keys(), ...messages.map(message => message.info.id)])
    const gone = [...this.#known].filter(id => !present.has(id))
    const injected = this.#view.injected.filter(each => present.has(each.after))
    const kept = [...results.keys()].filter(id => this.#known.has(id))
    if (summaryOf(messages) !== this.#view.summary) this.link.tell('compacted', this.id, { kept })
    else if (gone.length) this.link.tell('kept', this.id, { calls: kept })
    if (injected.length < this.#view.injected.length) this.link.tell('command', this.id, { text: 'rearm' })
    for (const id of gone) this.#known.delete(id)
    Object.assign(this.#view, { injected, summary: summaryOf(messages) })
  }

  #isNew(id) {
    return !this.#known.has(id) && Boolean(this.#known.add(id))
  }

  #apply(reply) {
    const { tools, hide } = reply
    if (tools) this.#offered = tools.map(tool => tool.name)
    if (hide) this.#hide = hide
  }
}

const summaryOf = messages =>
  messages.findLast(({ info }) => info.role === 'assistant' && info.summary && !info.error)?.info.id ?? ''
