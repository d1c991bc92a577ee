// One agent's side of the conversation with the engine.
import { DeferredTools, LOAD } from '../../link/deferred.mjs'
import { hasHistory, itemsOf, textOf } from '../../link/formats.mjs'
import { Requests } from '../../link/requests.mjs'
import { abilities } from './abilities.mjs'
import { MESSAGES, declaredIn, inForm, summaryOf } from './messages.mjs'
import { opened, streamOf, unwrapped } from './stream.mjs'
import { Surface } from './surface.mjs'
import { Tools } from './tools.mjs'

export class Agent {
  #requests = new Requests()
  #deferred = new DeferredTools()
  #start // as the engine took it

  /** @param {import('../../link/client.mjs').Client} link */
  constructor(ctx, link, agent) {
    this.ctx = ctx
    this.link = link
    this.agent = agent
    this.id = agent.session.id
    this.engine = link.engineOf(this.id, () => Boolean(this.#start))
    this.surface = new Surface(ctx, agent.session)
    this.tools = new Tools(ctx, link, agent)
  }

  /** Before the host fixes the tools of a step, and then compacts. Gives whether the registered tools have changed. */
  async prepare() {
    const before = this.tools.changes
    await this.#begin()
    const { tools } = await this.engine.ask('prepare')
    if (tools) this.tools.offer(tools)
    // Else the host would log, at each resume, that the tool went and came back.
    if (this.agent.session.requestHeader()?.tools?.some(tool => tool.name === LOAD.name)) this.#offerLoader()
    await this.link.attempt(() => this.#makeRoom())
    return this.tools.changes !== before
  }

  /** The answer to one of the host's requests. `next` sends that as it is. */
  async *stream(request, next) {
    const formed = await this.link.attempt(() => this.#formed(request))
    if (!formed) return yield* next()
    const isOurs = name => this.tools.isOurs(name, request)
    const answer = await this.#requests.send(this.engine, formed.form, async form => {
      const waiting = this.#deferred.waiting(formed.tools, form.toolList)
      const edited = await this.link.attempt(() => {
        if (waiting.length) this.#offerLoader()
        return inForm(request, formed.messages, form, isOurs, waiting)
      })
      return opened(edited ? unwrapped(streamOf(this.ctx, edited), waiting) : next())
    })
    yield* answer.chunks
  }

  answered({ message, usage }) {
    const calls = MESSAGES.items(message).filter(item => item.kind === 'call')
    this.engine.tell('assistant', {
      text: textOf(message.content.filter(block => block.type === 'text')),
      calls: calls.map(call => ({ id: call.call_id, name: call.tool, arguments: call.arguments })),
      model: message.source.model,
      usage: usage && {
        input: usage.inputTokens,
        cache_read: usage.cacheReadTokens,
        cache_write: usage.cacheWriteTokens,
        output: usage.outputTokens,
      },
    })
  }

  denial({ name, arguments: given }) {
    return this.#start && !this.tools.has(name) && this.link.denial(this.id, name, given)
  }

  async command(text) {
    if (!this.#start) await this.#begin()
    return this.link.ask('command', this.id, { text: text || 'status' })
  }

  end() {
    this.tools.withdraw()
    this.engine.tell('end')
  }

  #offerLoader() {
    this.tools.offerLoader(given => this.#deferred.load(this.engine, given))
  }

  async #formed(request) {
    const side = Boolean(request.purpose)
    if (side && !this.#start) await this.#begin() // `/compact` may be the first thing in a resumed session
    const messages = this.surface.originals(request.messages)
    const tools = declaredIn(request).flatMap(tool => (this.tools.isOurs(tool.name, request) ? [] : [[tool.name, tool]]))
    if (!side && !this.#start?.parent) this.engine.catalogue(tools)
    const items = itemsOf(MESSAGES, messages)
    const fields = { side, model: request.model, thinks_by_turn: thinksByTurn(request) }
    const form = await this.#deferred.decideAround(this.engine, tools, isMcp, hasHistory(items), () =>
      this.#formOf(messages, items, fields),
    )
    return { messages, tools, form }
  }

  #formOf(messages, items, fields) {
    for (const item of items) if (item.kind === 'result') item.ran = this.tools.ran.get(item.call_id)
    return this.#requests.formOf(this.engine, items, { ...fields, summary: summaryOf(messages) })
  }

  /** If the host is about to prune or summarise, history ages now, and the host is shown how small it really is. */
  async #makeRoom() {
    const { session } = this.agent
    const limit = this.#start?.compacts_at_tokens
    if (!limit || this.ctx.get('tokenMeter').measure(session).totalTokens < limit) return
    const messages = this.surface.originals(session.deriveMessages())
    const fields = { pressure: true, thinks_by_turn: thinksByTurn(session.requestHeader().config) }
    this.surface.shorten(messages, (await this.#formOf(messages, itemsOf(MESSAGES, messages), fields)).edits)
  }

  /** Start, and again whenever the model or the agent's rights change. */
  async #begin() {
    const { cwd, parentSession, origin } = this.agent.session.header
    const source = origin === 'subagent' ? { parent: parentSession } : { forked_from: parentSession }
    const fields = { host: 'dsh', workspace: cwd, ...source, ...(await abilities(this.ctx, this.agent)) }
    if (JSON.stringify(fields) === JSON.stringify(this.#start)) return
    if (!(await this.link.start(this.id, fields)).error) this.#start = fields
  }
}

const isMcp = name => name.startsWith('mcp__')

// DSH does not say how it asks for thinking. Claude before 4.6 thinks only at the start of a turn.
const thinksByTurn = ({ model }) => /claude-(3|\w+-4([-.][0-5])?(?![-.]?\d{1,2}\b))/.test(model)
