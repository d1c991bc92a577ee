// dopt's tools and the host's catalogue: what is offered, what may run, and the calls themselves.
import { PREFIX, loopOf, notice, tell } from './loops.js'
import { runCommand, verdictOn } from './shell.js'

const OURS = /^mcp__dopt__/
const HARMLESS = ['recover', 'claim', 'analyst_brief', 'shell_reset'] // they touch only dopt's own records and shell

const registered = new Map() // by bare name: the definition as JSON, and how to take it back
const described = new Map() // the host's tools, with the characters that each adds to a request
let hidden = '', isCatalogueNew = false

export function registerTools(on) {
  on('tool.offer', { for: 'list' }, async ($, e, next) => {
    if (loopOf().hide?.includes(e.tool)) return { isOffered: false }
    const answer = await next(e)
    if (answer.isOffered) loopOf(e.agentId)?.offered.add(e.tool)
    return answer
  })

  on('tool.describe', async ($, e, next) => {
    const answer = await next(e)
    const chars = e.tool.length + ((answer.isDeferred ?? e.isDeferred) ? 1 : answer.description.length)
    isCatalogueNew ||= described.get(e.tool) !== chars
    described.set(e.tool, chars)
    return answer
  })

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
    const { checked, ...call } = loop.calls.get(e.tool_use_id) ?? {}
    if (!checked) return { deny: 'This call was not checked, so it did not run.' }
    const asked = { ...call, call_id: e.tool_use_id }
    const reply = await (checked.command === undefined
      ? tell($, loop, 'call', { ...asked, approved: '' }, Infinity) // no command was approved, so none runs
      : runCommand($, loop, asked, checked, next.signal))
    if (reply.id) loop.calls.delete(e.tool_use_id) // the engine has it as a result already
    await offer($, loop, reply)
    if (reply.error || reply.is_error) return { deny: reply.text ?? reply.error }
    return { result: reply.text, context: reply.context }
  })
}

// Saving a custom tool writes to dopt's folder and to later prompts, so the host decides on that as on any tool.
const isHarmless = e => HARMLESS.includes(e.tool.slice(PREFIX.length)) || ['list', 'show'].includes(e.input?.action)

// The host adds a tool without disturbing history. It drops or hides one only when it next rewrites history.
export async function offer($, loop, { tools, hide }) {
  if (loop.agentId) return // the host has one pool of tools, and a subagent keeps what it started with
  Object.assign(loop, { tools: tools ?? loop.tools, hide: hide ?? loop.hide })
  for (const { name, description, input_schema: inputSchema } of loop.tools ?? []) {
    const spec = JSON.stringify([description, inputSchema])
    if (registered.get(name)?.spec === spec) continue
    const traits = HARMLESS.includes(name) ? {} : { runsCode: true }
    const { dispose } = await $.tool.register({ name, description, inputSchema, isDeferred: false, ...traits })
    registered.set(name, { spec, dispose })
  }
  for (const [name, { dispose }] of loop.tools ? registered : []) {
    if (loop.tools.some(tool => tool.name === name)) continue
    registered.delete(name)
    await dispose()
  }
  if (hidden !== (hidden = String(loop.hide ?? ''))) await $.ui.invalidate('tool.offer')
}

export async function reportCatalogue($, loop) {
  if (!isCatalogueNew) return
  isCatalogueNew = false
  await tell($, loop, 'catalogue', { tools: [...described].map(([name, chars]) => ({ name, chars })) })
}
