// Whether a call may run, and the calls of dopt's own tools.
import { MARKER } from '../../../link/link.mjs'
import { findLoop, loopOf, tell } from './loops.js'
import { offer } from './offer.js'
import { runCommand, verdictOn } from './shell.js'

const MAX_REPLY_CHARS = 250_000
const END_CHARS = 2000

const checks = new Map() // by call id: the arguments that were checked, and what the engine said of them

export function registerTools(on) {
  // The host shows only a preview of a long reply. The whole may take its place, unless a hook has changed it.
  on('tool.call', { tool: /^mcp__dopt__/ }, async ($, e, next) => {
    const outcome = await next(e)
    const own = (await callerOf($, e)).ownReplies.get(e.tool_use_id)
    if (!(own?.text?.length <= MAX_REPLY_CHARS && outcome.text?.length < own.text.length)) return outcome
    // Of a failed call the host keeps only the two ends, and no hook can replace its output.
    const [start, end] = [own.text.slice(0, END_CHARS), own.text.slice(-END_CHARS)]
    const keepsEnds = outcome.text.startsWith(start) && outcome.text.endsWith(end)
    if (outcome.isError ? keepsEnds : outcome.result === own.text) own.preview = outcome.text.trim()
    return outcome
  })

  // The engine refuses a call only for a marker in it, so no other waits for its answer.
  on('tool.check', async ($, e, next) => {
    const { deny } = e.tool_use_id && JSON.stringify(e.input).includes(MARKER) ? await check($, e) : {}
    return deny ? { decision: 'deny', reason: deny } : next(e)
  })

  on('tool.check', { tool: /^mcp__dopt__/ }, async ($, e, next) => {
    const own = await next(e)
    if (own.decision === 'deny' || !e.tool_use_id) return own
    const checked = await check($, e)
    if (checked.deny) return { decision: 'deny', reason: checked.deny }
    if (checked.error) return { decision: 'deny', reason: `${checked.error}. Use the host's own tools.` }
    checks.set(e.tool_use_id, { input: e.input, checked })
    // Any unknown tool is asked about. That is passed over, but not a rule or hook that asks about this one.
    if (own.decision === 'ask' && (own.rule || own.hook || own.plugin || own.ceiling)) return own
    if (checked.command !== undefined) return verdictOn($, checked)
    if (!checked.writes) return { decision: 'allow' }
    // Saving or removing a custom tool is allowed where the host would let the agent write that file.
    const input = { file_path: checked.writes, content: '' }
    const asWrite = await $.tool.check({ tool: 'Write', input })
    return asWrite?.decision === 'allow' ? asWrite : own
  }).catch(() => ({ decision: 'deny', reason: "dopt's permission check failed" }))

  on('tool.run', { tool: /^mcp__dopt__/ }, async ($, e, next) => {
    const loop = await callerOf($, e)
    const { input, checked } = checks.get(e.tool_use_id) ?? {}
    if (!checks.delete(e.tool_use_id)) return { deny: 'This call was not checked, so it did not run.' }
    const call = { call_id: e.tool_use_id, tool: e.tool, arguments: input }
    const reply = await (checked.command === undefined
      ? tell($, loop, 'call', { ...call, approved: '', shorten: false }) // no command was approved
      : runCommand($, loop, call, checked, next.signal))
    loop.ownReplies.set(e.tool_use_id, { text: reply.text, ran: checked.command })
    await offer($, loop, reply)
    if (reply.error || reply.is_error) return { deny: reply.text ?? reply.error }
    return { result: reply.text, context: reply.context }
  })
}

async function check($, e) {
  return tell($, await callerOf($, e), 'check', { tool: e.tool, arguments: e.input })
}

async function callerOf($, { agentId }) {
  return (await findLoop($, agentId)) ?? loopOf()
}
