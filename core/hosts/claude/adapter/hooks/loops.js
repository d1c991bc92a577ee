// The host's agent loops, the main one and each subagent's, as sessions of the engine.
import { ask, link, logFailure } from './bridge.js'

export const PREFIX = 'mcp__dopt__'
export const HOST_SHELLS = ['Bash', 'PowerShell']

const loops = new Map() // by agent id; the main loop's is undefined

export const launch = {} // `level` and `attached`, from `dopt run`

export const allLoops = () => [...loops.values()]

// Undefined for the loops that the host runs for itself, which have no turns.
export const loopOf = agentId => loops.get(agentId) ?? (agentId ? undefined : addLoop())

export function addLoop(agentId) {
  const loop = {
    agentId,
    offered: new Set(), // the host's tools and ours, as it listed them to this loop
    calls: new Map(), // by id, until their results have come
    steps: 0,
  }
  loops.set(agentId, loop)
  return loop
}

// Send one event of a loop, after its `start`.
export async function tell($, loop, event, fields) {
  const started = await start($, loop)
  return started.error ? started : ask($, { ...fields, event, session: loop.session })
}

export async function start($, loop) {
  loop.starting ??= begin($, loop).catch(error => {
    logFailure($, error)
    return { error: error.message }
  })
  const reply = await loop.starting
  if (reply.error) loop.starting = undefined
  return reply
}

export async function end($, loop) {
  const wasStarted = loop.starting
  loop.starting = undefined
  if (wasStarted && link.isOpen) await ask($, { event: 'end', session: loop.session })
}

// After /clear or /resume the process goes on under another session id.
export async function endAll($) {
  const ending = allLoops().reverse()
  loops.clear()
  await Promise.all(ending.map(loop => end($, loop)))
}

// A call as the engine's events have it.
export function asked(call) {
  try {
    call.input ??= JSON.parse(call.json)
  } catch {} // the model wrote no arguments, or broken ones
  return { call_id: call.id, tool: call.name, arguments: call.input ?? {} }
}

export const callIds = messages => messages.flatMap(message => message.toolUses.map(use => use.tool_use_id))

export async function isSandboxed($) {
  if ((await $.settings.read({ key: 'sandbox' }))?.enabled) return true
  return $.process.run(['true'], { sandbox: true }).then(() => true, () => false)
}

async function begin($, loop) {
  const fields = await (loop.agentId ? describeSubagent($, loop) : describeMain($, loop))
  const history = await $.session.messages({ agentId: loop.agentId })
  Object.assign(loop.can, { confirm_ageing: true, rewrite_notes: true, inject_at_start: false, hide_at_once: false })
  const reply = await ask($, {
    ...fields,
    event: 'start',
    session: loop.session,
    host: 'claude',
    workspace: loop.workspace,
    can: loop.can,
    kept: Array.isArray(history) ? callIds(history) : undefined,
  })
  Object.assign(loop, { tools: reply.tools ?? [], hide: reply.hide ?? [] })
  if (reply.error || loop.agentId) return reply
  loop.hasStarted = true
  if (launch.attached) await $.fs.write(launch.attached, '').catch(() => {}) // its folder ends with `dopt run`
  for (const [topic, text] of Object.entries(loop.limits)) {
    if (text) await ask($, { event: 'notice', session: loop.session, topic, text })
  }
  return reply
}

async function describeMain($, loop) {
  const [session, model, workspace, usage, tools, sandboxed] = await Promise.all([
    $.session.id(),
    $.session.model(),
    $.session.root(),
    $.session.usage({ breakdown: 'summary' }),
    $.tool.list(),
    isSandboxed($),
  ])
  const { autoCompactThreshold, isAutoCompactEnabled = true } = usage.context.breakdown ?? {}
  const has = name => tools.some(tool => tool.name === name)
  const hasShell = HOST_SHELLS.some(has)
  const can = { recover: !loop.lacksRecover, shell: hasShell && !sandboxed, age: isAutoCompactEnabled }
  const limits = {
    ageing: !can.age && "it needs Claude Code's auto-compact, which is off",
    shell: sandboxed && "not offered, as it would run outside Claude Code's sandbox",
    recover: !can.recover && "Claude Code's settings deny it, so nothing lossy is done",
  }
  Object.assign(loop, { session, workspace, limits, can: { ...can, add_tools: has('ToolSearch') } })
  return { model, level: loop.hasStarted ? undefined : launch.level, compacts_at_tokens: autoCompactThreshold }
}

async function describeSubagent($, loop) {
  const info = (await $.agent.list()).find(agent => agent.id === loop.agentId) ?? {}
  const main = loopOf()
  const parent = loopOf(info.parentId) ?? main
  await start($, main)
  loop.session = `${main.session}.${loop.agentId}`
  loop.workspace = info.cwd ?? main.workspace
  loop.can = {
    recover: loop.offered.has(`${PREFIX}recover`),
    shell: main.can.shell && HOST_SHELLS.some(name => loop.offered.has(name)),
    age: main.can.age,
  }
  return { parent: parent.session ?? main.session, model: info.model }
}
