// One session's side of the conversation with the engine.
import { DeferredTools, LOAD } from '../../link/deferred.mjs'
import { editedMessages, hasHistory, itemsOf, stays } from '../../link/formats.mjs'
import { Requests } from '../../link/requests.mjs'
import { unwrapped } from './answer.mjs'
import { apiAt } from './apis.mjs'
import { Body, SYSTEM_ITEM } from './body.mjs'
import { forget, routeTo } from './fetch.mjs'
import { PARTS, describe, summaryOf, typed } from './parts.mjs'
import { permit, refuseWrite } from './permission.mjs'

export class Session {
  summarising = false // the next request is for the host's summary
  #requests = new Requests()
  #deferred = new DeferredTools()
  #start // as the engine took it
  #user // the id of the message that `#start` was worked out for
  #step // the one under way: its `messages`, `user`, `answer` so far, and the `toolList` if the messages were edited

  /** @param {import('../../link/client.mjs').Client} link */
  constructor(host, link, id) {
    this.host = host
    this.link = link
    this.id = id
    this.engine = link.engineOf(id, () => Boolean(this.#start))
  }

  get parent() {
    return this.#start?.parent
  }

  /** The host is about to make a request of these. Where dopt cannot edit that request, it edits them in place. */
  async beforeRequest(messages) {
    if (this.summarising) return this.#beforeSummary(messages)
    const user = messages.findLast(message => message.info.role === 'user').info
    const step = { messages, user, answer: new Map(), toolList: {} }
    this.#step = step
    await this.link.attempt(() => this.#begin(user))
    if (await this.host.isOnWire(user.model)) {
      step.toolList = undefined
      return
    }
    const { edits, toolList } = await this.#formOf([SYSTEM_ITEM, ...itemsOf(PARTS, messages)])
    step.toolList = toolList
    messages.splice(0, messages.length, ...editedMessages(PARTS, messages, edits, 1))
    const tools = await this.host.catalogue(user.model)
    if (tools) this.engine.catalogue(tools)
  }

  /** The tools that the host must leave out itself, as dopt will not see the request. */
  hidden() {
    const toolList = this.#step ? this.#step.toolList : {}
    if (!toolList) return []
    return [...(toolList.hide ?? []), ...this.host.ours.filter(name => !stays(name, true, toolList))]
  }

  /** For the request of the step that is under way. */
  headers() {
    if (!this.#step || this.#step.toolList) return {}
    return routeTo(this.id, (url, json, send) => this.#send(url, json, send))
  }

  streamed(part) {
    const step = this.#step
    if (part.type !== 'step-finish') return void step?.answer?.set(part.id, part)
    if (!step?.answer) return
    const parts = [...step.answer.values()].filter(each => each.messageID === part.messageID)
    const { input, output, reasoning, cache } = part.tokens
    step.answer = undefined
    if (!step.toolList && !step.wasSeen) {
      this.host.passedUnseen(step.user.model)
      this.#user = undefined
    }
    const told = this.engine.ask('assistant', {
      text: typed(parts).join('\n'),
      calls: parts
        .filter(each => each.type === 'tool')
        .map(each => ({ id: each.callID, name: each.tool, arguments: each.state.input })),
      usage: { input, cache_read: cache.read, cache_write: cache.write, output: output + reasoning },
    })
    this.link.attempt(async () => {
      for (const text of (await told).alerts ?? []) await this.host.toast(text, 'warning')
    })
  }

  denial(tool, given) {
    return this.#start && !this.host.ours.includes(tool) && this.link.denial(this.id, tool, given)
  }

  /** The host stores the whole reply. It is shortened with the other results, for the next request. */
  async call(tool, given, call) {
    if (tool === LOAD.name) return this.#deferred.load(this.engine, given)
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
    forget(this.id)
    this.engine.tell('end')
  }

  /** The host flattens the history to one text for its summary, which must fit where the edited history did. */
  async #beforeSummary(messages) {
    this.summarising = false
    this.#step = undefined
    const user = messages.findLast(message => message.info.role === 'user')?.info
    if (!this.#start) await this.#begin(user)
    const { edits } = await this.#requests.formOf(this.engine, itemsOf(PARTS, messages), { side: true })
    const shortened = Object.entries(edits).map(([at, { append: _, ...edit }]) => [at, edit])
    messages.splice(0, messages.length, ...editedMessages(PARTS, messages, Object.fromEntries(shortened)))
  }

  async #send(url, json, send) {
    const request = await this.link.attempt(() => this.#formed(url, json))
    if (!request) return send(json)
    const { api, body, form } = request
    return this.#requests.send(this.engine, form, async each => {
      const waiting = body.canLoad ? this.#deferred.waiting(body.catalogue, each.toolList) : []
      const edited = await this.link.attempt(() => body.inForm(each, waiting))
      return unwrapped(await send(edited ?? json), api, waiting)
    })
  }

  async #formed(url, json) {
    const [api, step] = [apiAt(url), this.#step]
    if (!api) return undefined
    const body = new Body(api, json, this.host.ours)
    step.wasSeen = true
    if (!this.parent) this.engine.catalogue(body.catalogue)
    const fields = {
      thinks_by_turn: body.thinksByTurn,
      cache_life_s: body.mark && (body.mark.ttl === '1h' ? 3600 : 300),
      system: body.system,
      system_name: `${step.user.agent} ${step.user.model.modelID}`,
    }
    const tools = body.canLoad ? body.catalogue : []
    const isMcp = name => this.host.isMcp(name)
    const form = await this.#deferred.decideAround(this.engine, tools, isMcp, hasHistory(body.items), () =>
      this.#formOf(body.items, fields),
    )
    return { api, body, form }
  }

  #formOf(items, fields) {
    const { messages, user } = this.#step
    describe(items, messages, this.host.ours)
    const known = { model: user.model.modelID, summary: summaryOf(messages) }
    return this.#requests.formOf(this.engine, items, { ...known, ...fields })
  }

  /** Start, and again when a new message comes with another model or other rights. */
  async #begin(user) {
    if (this.#start && this.#user === user?.id) return
    const fields = await this.host.describe(this.id, user)
    if (JSON.stringify(fields) !== JSON.stringify(this.#start)) {
      if ((await this.link.start(this.id, fields)).error) return
      this.#start = fields
    }
    this.#user = user?.id
  }
}
