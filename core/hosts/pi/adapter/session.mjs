// One session's side of the conversation with the engine.
import { blocksOf, itemsOf, textOf } from '../../link/formats.mjs'
import { Requests } from '../../link/requests.mjs'
import { REFRESH_MS, statusLine } from '../../link/status.mjs'
import { Attempts } from './attempts.mjs'
import { Guards, hasPlainShell } from './guards.mjs'
import { Payloads } from './payloads.mjs'
import { MESSAGES, describeNew, hasFailed, inForm, summaryOf, toolsIn } from './messages.mjs'

const RESERVED_TOKENS = 16_384 // pi's default

export class Session {
  guards = new Guards()
  #requests = new Requests()
  #payloads = new Payloads()
  #start // as the engine took it
  #step // the one under way: its `attempts`, `items`, when it began, the provider's `status`, and its first `error`
  #timer

  /** @param {import('../../link/client.mjs').Client} link */
  constructor(pi, link, id, ours) {
    this.pi = pi
    this.link = link
    this.id = id
    this.ours = ours
    this.engine = link.engineOf(id, () => Boolean(this.#start))
  }

  /** Start, and again when the model or the agent's tools have changed. */
  async begin(ctx) {
    const fields = this.#describe(ctx)
    if (JSON.stringify(fields) === JSON.stringify(this.#start)) return
    if (!(await this.link.start(this.id, fields)).error) this.#start = fields
    if (!ctx.hasUI || this.#timer) return
    this.#timer = setInterval(() => this.#showStatus(ctx), REFRESH_MS).unref()
    this.#showStatus(ctx)
  }

  async beforeRequest(messages, ctx) {
    if (!this.#step?.error) {
      await this.begin(ctx)
      const items = itemsOf(MESSAGES, messages)
      describeNew(items, messages)
      this.engine.catalogue(toolsIn(messages).filter(([name]) => !this.ours.includes(name)))
      const fields = { model: ctx.model?.id, summary: summaryOf(messages), ...this.#payloads.seen() }
      const form = await this.#requests.formOf(this.engine, items, fields)
      this.#step = { attempts: new Attempts(this.#requests, this.engine, form), items, at: Date.now() / 1000 }
    }
    const { form } = this.#step.attempts
    this.#step.status = undefined
    this.#payloads.begin(form.marks?.after.map(at => this.#step.items[at]))
    return { messages: inForm(messages, form, this.ours) }
  }

  beforeSending(payload) {
    this.#payloads.mark(payload)
  }

  responded(status) {
    if (this.#step) this.#step.status = status
  }

  /** A refusal that is to be tried in another form becomes an empty answer, which `turnEnded` takes away. */
  async answered(message, ctx) {
    const step = this.#step
    if (!step) return undefined
    this.#step = undefined
    if (await step.attempts.ended(hasFailed(message) ? failureOf(step, message) : 200)) {
      this.#step = { ...step, error: step.error ?? message.errorMessage }
      return { message: { ...message, content: [], stopReason: 'stop', errorMessage: undefined } }
    }
    if (hasFailed(message)) return undefined
    const { input, output, cacheRead, cacheWrite, cacheWrite1h = 0 } = message.usage
    const told = this.engine.ask('assistant', {
      at: step.at,
      text: textOf(message.content),
      calls: MESSAGES.items(message).flatMap(item =>
        item.kind === 'call' ? { id: item.call_id, name: item.tool, arguments: item.arguments } : [],
      ),
      usage: { input, output, cache_read: cacheRead, cache_write: cacheWrite - cacheWrite1h, cache_write_1h: cacheWrite1h },
    })
    this.link.attempt(async () => (await told).alerts?.forEach(text => this.#timer && ctx.ui.notify(text, 'warning')))
    return undefined
  }

  turnEnded({ entries, messageEntryId }) {
    if (!this.#step?.error) return undefined
    return { entries: [...entries, { type: 'context_edit', targetId: messageEntryId, replacement: null }], continue: true }
  }

  async check(tool, given) {
    const reason = this.#start && !this.ours.includes(tool) && (await this.link.denial(this.id, tool, given))
    return reason ? { block: true, reason } : undefined
  }

  /** The host stores the whole reply. It is shortened with the other results, for the next request. */
  async call(call, ctx) {
    let passed
    const permit = {
      command: async (command, cwd) => {
        passed = await this.guards.pass(call, ctx, command, cwd)
        if (passed.command === command) return {}
        const timeout_s = call.tool === 'shell_run' ? call.given.timeout_s : undefined
        return { tool: 'shell_run', arguments: { command: passed.command, timeout_s }, approved: passed.command }
      },
      write: () => {
        if (!this.pi.getActiveTools().includes('write')) throw new Error('This agent may not write files.')
      },
    }
    const fields = { tool: call.tool, arguments: call.given, shorten: false }
    const own = await this.link.call(this.id, fields, permit, call.signal)
    const reply = passed ? await passed.show(own) : own
    return { content: blocksOf(reply.text), isError: Boolean(reply.is_error), details: { ranByDopt: passed?.command } }
  }

  async command(text, ctx) {
    const reply = await this.link.ask('command', this.id, { text })
    if (!ctx.hasUI) return console.log(reply.text ?? reply.error)
    ctx.ui.notify(reply.text ?? reply.error, reply.error || reply.is_error ? 'error' : 'info')
    await this.#showStatus(ctx)
  }

  end() {
    clearInterval(this.#timer)
    this.#timer = undefined
    return this.engine.ask('end')
  }

  #showStatus(ctx) {
    return this.link.attempt(async () => {
      const line = await statusLine(this.engine)
      if (this.#timer) ctx.ui.setStatus('dopt', line) // after its end, a session's screen is out of reach
    })
  }

  #describe({ model, cwd, sessionManager }) {
    const { enabled = true, reserveTokens = RESERVED_TOKENS } = this.pi.getSettings().compaction ?? {}
    const active = this.ours.filter(name => this.pi.getActiveTools().includes(name))
    return {
      host: 'pi',
      workspace: cwd,
      model: model?.id,
      ephemeral: !sessionManager.getSessionFile(),
      compacts_at_tokens: enabled && model ? Math.max(model.contextWindow - reserveTokens, 0) : undefined,
      can: {
        recover: active.includes('recover'),
        shell: active.includes('shell_run') && hasPlainShell(this.pi),
        rewrite_notes: true,
        declare_tools: true,
        short_tail: false, // an hour is always the user's own choice
        hide_at_once: false,
        inject_at_start: false,
      },
    }
  }
}

/** No status is seen for an answer that the user stopped, or over a WebSocket. */
const failureOf = ({ status = 0 }, { stopReason }) => (stopReason === 'error' && status >= 300 ? status : 500)
