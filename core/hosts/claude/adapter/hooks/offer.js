// The list of tools: dopt's own in it, the hidden ones out of it, and what each of the host's costs.
import { effectsOfTools } from './bridge.js'
import { PREFIX, loopOf, start, tell } from './loops.js'

const LISTING_MS = 1500
const WAITING = 'a change is pending until history is next aged or compacted, as it would empty the cache'

const registered = new Map() // by bare name: the definition as JSON, and the host's answer to it
const described = new Map() // the host's tools, with the characters that each adds to a request
let hidden = [], switched = [] // the names that the last change of `hidden` touched
let isCatalogueNew = false

export function registerOffer(on) {
  on('tool.offer', { for: 'list' }, async ($, e, next) => {
    const answer = hidden.includes(e.tool) ? { isOffered: false } : await next(e)
    if (answer.isOffered) loopOf(e.agentId)?.offered.add(e.tool)
    return switched.includes(e.tool) ? { ...answer, breakPromptCache: true } : answer
  })

  on('tool.describe', async ($, e, next) => {
    const answer = await next(e)
    const chars = e.tool.length + ((answer.isDeferred ?? e.isDeferred) ? 1 : answer.description.length)
    isCatalogueNew ||= described.get(e.tool) !== chars
    described.set(e.tool, chars)
    return answer
  })
}

// With tool search the host adds a tool by a message. Any other change is to the head of the request, so it waits
// until there is no history, or that is being rewritten anyway.
export async function offer($, loop, { tools, hide }) {
  const isFree = loop.steps === (loop.compactedStep ?? 0)
  if (loop.agentId) return // the host has one pool of tools, and a subagent keeps what it started with
  if (!(tools || hide || isFree)) return
  Object.assign(loop, { tools: tools ?? loop.tools ?? [], hide: hide ?? loop.hide ?? [] })
  const effects = await effectsOfTools($)
  const changed = loop.tools.filter(tool => registered.get(tool.name)?.spec !== JSON.stringify(tool))
  const gone = [...registered.keys()].filter(name => !loop.tools.some(tool => tool.name === name))
  const isHideNew = String(hidden) !== String(loop.hide)

  // recover cannot wait: text is already being shortened.
  const isDue = name => isFree || name === 'recover' || (loop.can.add_tools && !registered.has(name))
  const due = changed.filter(tool => isDue(tool.name))
  await Promise.all(due.map(tool => add($, tool, effects)))
  if (due.some(tool => tool.name === 'recover') && !(await canRecover($))) {
    Object.assign(loop, { lacksRecover: true, starting: undefined }) // that shows only now, so the session starts again
    return offer($, loop, await start($, loop))
  }
  if (isFree) await withdraw($, gone, isHideNew && loop.hide)

  const text = !isFree && (due.length < changed.length || gone.length || isHideNew) ? WAITING : ''
  if (text !== (loop.waiting ?? '')) await tell($, loop, 'notice', { topic: 'tools', text })
  loop.waiting = text
}

async function add($, tool, effects) {
  const { name, description, input_schema: inputSchema } = tool
  const traits = (effects[name] ?? 'runs') === 'runs' ? { runsCode: true } : {}
  const made = $.tool.register({ name, description, inputSchema, isDeferred: false, ...traits }).catch(() => ({}))
  registered.set(name, { spec: JSON.stringify(tool), made })
  // The host waits long for a tool to show up that the list of `--agent` leaves out.
  const { agentType } = await $.session.info()
  await Promise.race([made, ...(agentType ? [$.clock.sleep(LISTING_MS)] : [])])
}

async function canRecover($) {
  const tool = `${PREFIX}recover`
  if (!(await $.tool.list()).some(each => each.name === tool)) return false
  return (await $.tool.check({ tool, input: {} })).decision !== 'deny'
}

async function withdraw($, names, hide) {
  for (const name of names) {
    registered.get(name).made.then(({ dispose }) => dispose?.())
    registered.delete(name)
  }
  if (!hide) return
  switched = [...hidden, ...hide]
  hidden = hide
  await $.ui.invalidate('tool.offer')
}

export async function reportCatalogue($, loop) {
  if (!isCatalogueNew) return
  isCatalogueNew = false
  await tell($, loop, 'catalogue', { tools: [...described].map(([name, chars]) => ({ name, chars })) })
}
