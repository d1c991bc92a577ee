// One agent's side of the conversation with the engine.
import { MARKER } from '../../link/link.mjs'
import { abilities } from './abilities.mjs'
import { blocks, injected, pieces, textOf, withTexts } from './content.mjs'
import { Surface } from './surface.mjs'
import { Tools } from './tools.mjs'

export class Agent {
  #started // the `start` that the engine took, as JSON
  #userTexts = [] // by the user, not yet passed on
  #injected = [] // messages from the engine, until the log shows them: a step can fail or be cancelled before that
  #hidden = []
  #catalogue = ''
  #working = false // the last answer called tools
  #compaction // 'pruned' or 'summarised': what the host has done to the history since the engine last heard

  /** @param {import('../../link/client.mjs').Client} link */
  constructor(ctx, link, agent) {
    this.ctx = ctx
    this.link = link
    this.agent = agent
    this.id = agent.session.id
    this.surface = new Surface(ctx, agent.session)
    this.tools = new Tools(ctx, link, agent)
  }

  received(message) {
    if (message.source.kind === 'user') this.#userTexts.push(textOf(message.content))
  }

  logged({ type, data }) {
    if (type === 'compaction/summary') this.#compaction = 'summarised'
    if (type === 'compaction/prune' && !this.surface.ageing) this.#compaction ??= 'pruned'
    if (type === 'user/message') this.#injected = this.#injected.filter(each => each.id !== data.id)
    if (type === 'turn/end') this.#working = false
    if (type !== 'assistant/message' || !this.#started) return
    const { message, usage } = data
    const calls = message.content.filter(block => block.type === 'tool-call')
    this.#working = calls.length > 0
    this.link.tell('assistant', this.id, {
      text: textOf(message.content),
      calls: calls.map(call => ({ id: call.id, name: call.name, arguments: parsed(call.arguments) })),
      model: message.source.model,
      usage: usage && {
        input: usage.inputTokens,
        cache_read: usage.cacheReadTokens,
        cache_write: usage.cacheWriteTokens,
        output: usage.outputTokens,
      },
    })
  }

  /** Gives whether the registered tools have changed. */
  async step() {
    const before = this.tools.changes
    const start = await this.#start()
    if (!start) return false
    await this.#reportCompaction()
    for (const text of this.#userTexts.splice(0)) if (text) this.#apply(await this.link.ask('user', this.id, { text }))
    const limit = start.compacts_at_tokens
    await this.#step(Boolean(limit) && this.ctx.get('tokenMeter').measure(this.agent.session).totalTokens >= limit)
    return this.tools.changes !== before
  }

  visibleTools(tools) {
    const sizes = tools.map(tool => ({ name: tool.name, chars: JSON.stringify(tool).length }))
    if (this.#started && this.#catalogue !== JSON.stringify(sizes)) {
      this.#catalogue = JSON.stringify(sizes)
      this.link.tell('catalogue', this.id, { tools: sizes.filter(tool => !this.tools.has(tool.name)) })
    }
    return tools.filter(tool => !this.#hidden.includes(tool.name))
  }

  /** What to append after `messages`. Injected text alone would keep a finished turn going, so it waits. */
  async toInject(messages) {
    if (await this.#reportCompaction()) await this.#step(false) // the protocol must follow a summary at once
    return this.#working || messages.length ? [...this.#injected] : []
  }

  denial({ name, arguments: given }) {
    return this.#started && !this.tools.has(name) && this.link.denial(this.id, name, given)
  }

  /** The content to show instead, if any. */
  async result(call, content, isError) {
    const own = this.tools.answerTo(call)
    if (own !== undefined) return isError && textOf(content) === `Error: ${own}` ? blocks(own) : undefined
    if (!this.#started) return undefined
    const texts = {}
    for (const { id, text } of pieces(call.callId, content)) {
      const fields = { call_id: id, tool: call.name, arguments: call.arguments, text, is_error: isError }
      texts[id] = (await this.link.ask('result', this.id, fields)).text
    }
    return withTexts(call.callId, content, texts)
  }

  async command(text) {
    if (!this.#started) await this.#start()
    return this.link.ask('command', this.id, { text: text || 'status' })
  }

  end() {
    this.tools.offer([])
    if (this.#injected.length) this.link.tell('command', this.id, { text: 'rearm' }) // for the resume
    if (this.#started) this.link.tell('end', this.id)
  }

  /** Again whenever the model or the agent's rights change. Gives the fields, or nothing if dopt is away. */
  async #start() {
    const { cwd, parentSession, origin } = this.agent.session.header
    const parent = origin === 'subagent' ? parentSession : undefined // a fork by the user is a session of its own
    const fields = { host: 'dsh', workspace: cwd, parent, ...(await abilities(this.ctx, this.agent)) }
    if (this.#started === JSON.stringify(fields)) return fields
    const reply = await this.link.start(this.id, fields)
    if (reply.error) return undefined
    if (!this.#started) await this.#adoptHistory()
    this.#started = JSON.stringify(fields)
    this.#apply({ hide: [], ...reply })
    return fields
  }

  /** History from a fork, or from a time without dopt, is stored as it stands, so that it can age. */
  async #adoptHistory() {
    const results = this.surface.results()
    const { unknown = [] } = await this.link.ask('kept', this.id, { calls: [...results.keys()] })
    const calls = this.surface.calls()
    for (const id of unknown) {
      const { text, callId, isError } = results.get(id)
      const call = calls.get(callId)
      if (!call || text.includes(MARKER)) continue
      const fields = { call_id: id, tool: call.name, arguments: parsed(call.arguments), text, is_error: isError }
      await this.link.ask('result', this.id, { ...fields, deadline: 0 })
    }
  }

  /** Gives whether the host has summarised. */
  async #reportCompaction() {
    const compaction = this.#started && this.#compaction
    if (!compaction) return false
    this.#compaction = undefined
    const kept = [...this.surface.results().keys()]
    if (compaction === 'summarised') this.link.tell('compacted', this.id, { kept })
    else this.link.tell('kept', this.id, { calls: kept })
    return compaction === 'summarised'
  }

  async #step(pressure) {
    const reply = await this.link.ask('step', this.id, { pressure })
    this.#apply(reply)
    if (reply.rewrite) this.link.tell('aged', this.id, this.surface.age(reply.rewrite))
  }

  #apply(reply) {
    const { inject, tools, hide } = reply
    if (inject) this.#injected.push(injected(inject))
    if (hide) this.#hidden = hide
    if (tools) this.tools.offer(tools)
  }
}

function parsed(json) {
  try {
    return JSON.parse(json)
  } catch {
    return json
  }
}
