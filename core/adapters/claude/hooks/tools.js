// Whether a call may run, and the calls of dopt's own tools.
import { PREFIX, loopOf, tell } from './loops.js'
import { HARMLESS, offer } from './offer.js'
import { runCommand, verdictOn } from './shell.js'

const OURS = /^mcp__dopt__/

export function registerTools(on) {
  on('tool.check', async ($, e, next) => {
    const own = await next(e)
    if (own.decision === 'deny' || next.origin.plugin !== 'engine') return own
    const loop = loopOf(e.agentId) ?? loopOf()
    const checked = await tell($, loop, 'check', { tool: e.tool, arguments: e.input })
    if (checked.deny) return { decision: 'deny', reason: checked.deny }
    if (!OURS.test(e.tool)) return own
    if (checked.error) return { decision: 'deny', reason: `${checked.error}. Use the host's own tools.` }
    const isAskedFor = own.decision === 'ask' && (own.rule || own.hook || own.plugin || own.ceiling)
    const call = loop.calls.get(e.tool_use_id)
    if (call) call.checked = checked
    if (checked.command !== undefined) return isAskedFor ? own : verdictOn($, checked)
    return isAskedFor || !isHarmless(e) ? own : { decision: 'allow' }
  }).catch(($, e, next) => (OURS.test(e.tool) ? { decision: 'deny', reason: "dopt's permission check failed" } : next(e)))

  on('tool.run', { tool: OURS }, async ($, e, next) => {
    const loop = loopOf(e.agentId) ?? loopOf()
    const { checked, asked } = loop.calls.get(e.tool_use_id) ?? {}
    if (!checked) return { deny: 'This call was not checked, so it did not run.' }
    const reply = await (checked.command === undefined
      ? tell($, loop, 'call', { ...asked, approved: '', shorten: false }, Infinity) // no command was approved, so none runs
      : runCommand($, loop, asked, checked, next.signal))
    Object.assign(loop.calls.get(e.tool_use_id) ?? {}, { answer: reply.text, isTold: Boolean(reply.id) })
    await offer($, loop, reply)
    if (reply.error || reply.is_error) return { deny: reply.text ?? reply.error }
    return { result: reply.text, context: reply.context }
  })
}

// Saving a custom tool writes to dopt's folder and to later prompts, so the host decides on that as on any tool.
const isHarmless = e => HARMLESS.includes(e.tool.slice(PREFIX.length)) || ['list', 'show'].includes(e.input?.action)
