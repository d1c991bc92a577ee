// The host's agent loops, the main one and each subagent's, as sessions of the engine.
import { Requests } from '../../../link/requests.mjs'
import { ask, link, logFailure } from './bridge.js'
import { PREFIX } from './messages.js'

export const HOST_SHELLS = ['Bash', 'PowerShell']

const CANNOT_EDIT = {
  signed: 'requests to this provider are signed, so dopt cannot edit them. Tiers, tools and statistics still work',
  threaded:
    'Claude Code keeps this conversation on the server and sends only what is new, so dopt cannot edit its history. ' +
    'Tiers, tools and statistics still work. CLAUDE_CODE_TETHER_LIVE=0 makes it send whole requests',
  guarded:
    "your organisation's guard hides requests from a user's mods. Tiers, tools and statistics still work. For the " +
    "savings an administrator can install dopt as the organisation's mod: see docs/hosts/claude.md",
}

const ALWAYS = { warm: true, rewrite_notes: true, inject_at_start: false, hide_at_once: false }

const loops = new Map() // by agent id; the main loop's is undefined
const offers = new Map() // likewise

export const launch = {} // `level` and `attached`, from `dopt run`

// Undefined for the loops that the host runs for itself, which have no turns.
export const loopOf = agentId => loops.get(agentId) ?? (agentId ? undefined : addLoop())

/** As `loopOf`, but it also takes up a subagent that began before the host reloaded the mod. */
export async function findLoop($, agentId) {
  if (loopOf(agentId) || !(await $.agent.list()).some(agent => agent.id === agentId)) return loopOf(agentId)
  const { value: offered = [] } = await $.state.get({ plugin: 'dopt', key: 'offered', id: agentId })
  for (const name of offered) offeredTo(agentId).add(name)
  return loopOf(agentId) ?? addLoop(agentId)
}

/** The host's tools and ours, as it listed them to a loop. It may do so before that loop's first turn. */
export function offeredTo(agentId) {
  if (!offers.has(agentId)) offers.set(agentId, new Set())
  return offers.get(agentId)
}

export function addLoop(agentId) {
  const loop = {
    agentId,
    requests: new Requests(),
    messages: [], // of its last request, as the host made them
    offered: offeredTo(agentId),
    typed: [], // prompts that no request has shown yet
    openCalls: new Map(), // by id, until their results have come
    ownReplies: new Map(), // of our tools in the last step, by call id
    cannotEdit: launch.cannotEdit, // a key of CANNOT_EDIT
  }
  loops.set(agentId, loop)
  return loop
}

// Send one event of a loop, after its `start`.
export async function tell($, loop, event, fields) {
  const started = await start($, loop)
  return started.error ? started : ask($, { ...fields, event, session: loop.session })
}

export function engineOf($, loop) {
  return {
    ask: (event, fields) => tell($, loop, event, fields),
    tell: (event, fields) => void tell($, loop, event, fields),
  }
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

// Say why requests go out as the host made them; with no reason, they are edited. Each session then starts again.
export async function setCannotEdit($, reason) {
  if (launch.cannotEdit === reason) return
  launch.cannotEdit = reason
  for (const loop of loops.values()) Object.assign(loop, { cannotEdit: reason, starting: undefined })
  await start($, loopOf())
}

export async function end($, loop) {
  clearTimeout(loop.warmTimer)
  const wasStarted = loop.starting
  // A session may have hundreds of subagents, so the history of one that has ended is freed.
  Object.assign(loop, { starting: undefined, requests: new Requests(), messages: [], lastSent: undefined })
  if (wasStarted && link.isOpen) await ask($, { event: 'end', session: loop.session })
}

// After /clear or /resume the process goes on under another session id.
export async function endAll($) {
  const ending = [...loops.values()].reverse()
  loops.clear()
  await Promise.all(ending.map(loop => end($, loop)))
}

// The guard loads wherever there are managed settings, and spares only the organisation's own mods. It also loads on
// some plans without them, which shows only when a step has passed unseen.
export async function seemsGuarded($) {
  const isManaged = Object.keys((await $.settings.read({ source: 'policy' })) ?? {}).length > 0
  return isManaged && Boolean((await $.session.identity()).deny)
}

async function hasChosenLifetime($) {
  const chosen = await Promise.all([
    $.settings.read({ key: 'promptCacheTtl' }),
    $.env.get('CLAUDE_CODE_PROMPT_CACHE_TTL'),
    $.env.get('ENABLE_PROMPT_CACHING_1H'),
  ])
  return chosen.some(each => typeof each === 'string')
}

export async function isSandboxed($) {
  if ((await $.settings.read({ key: 'sandbox' }))?.enabled) return true
  return $.process.run(['true'], { sandbox: true }).then(
    () => true,
    () => false,
  )
}

async function begin($, loop) {
  const fields = await (loop.agentId ? describeSubagent($, loop) : describeMain($, loop))
  Object.assign(loop.can, ALWAYS, { save: !loop.cannotEdit, short_tail: !(await hasChosenLifetime($)) })
  const { session, workspace, can } = loop
  const reply = await ask($, { ...fields, event: 'start', session, host: 'claude', workspace, can })
  if (reply.error || loop.agentId) return reply
  loop.hasStarted = true
  if (launch.attached) await $.fs.write(launch.attached, '').catch(() => {}) // its folder ends with `dopt run`
  for (const [topic, text] of Object.entries(loop.limits)) {
    if (text) await ask($, { event: 'notice', session, topic, text })
  }
  return reply
}

async function describeMain($, loop) {
  const [session, model, workspace, keepsNothing, usage, tools, sandboxed] = await Promise.all([
    $.session.id(),
    $.session.model(),
    $.session.root(),
    $.env.get('CLAUDE_CODE_SKIP_PROMPT_HISTORY'),
    $.session.usage({ breakdown: 'summary' }),
    $.tool.list(),
    isSandboxed($),
  ])
  const has = name => tools.some(tool => tool.name === name)
  const can = { recover: !loop.lacksRecover, shell: HOST_SHELLS.some(has) && !sandboxed, add_tools: has('ToolSearch') }
  const limits = {
    'savings off': CANNOT_EDIT[loop.cannotEdit],
    shell: sandboxed && "not offered, as it would run outside Claude Code's sandbox",
    recover: !can.recover && "Claude Code's settings deny it, so nothing lossy is done",
  }
  Object.assign(loop, { session, workspace, limits, can })
  return {
    model,
    level: loop.hasStarted ? undefined : launch.level,
    compacts_at_tokens: usage.context.breakdown?.autoCompactThreshold,
    ephemeral: ['1', 'true'].includes(keepsNothing),
  }
}

async function describeSubagent($, loop) {
  const info = (await $.agent.list()).find(agent => agent.id === loop.agentId) ?? {}
  const main = loopOf()
  const parent = loopOf(info.parentId) ?? main
  await start($, main)
  await $.state.set({ plugin: 'dopt', key: 'offered', id: loop.agentId }, [...loop.offered])
  loop.session = `${main.session}.${loop.agentId}`
  loop.workspace = info.cwd ?? main.workspace
  loop.can = {
    recover: loop.offered.has(`${PREFIX}recover`),
    shell: main.can.shell && HOST_SHELLS.some(name => loop.offered.has(name)),
    add_tools: main.can.add_tools,
  }
  return { parent: parent.session ?? main.session, model: info.model }
}
