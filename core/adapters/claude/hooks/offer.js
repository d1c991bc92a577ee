// The list of tools: dopt's own in it, the hidden ones out of it, and what each of the host's costs.
import { loopOf, start, tell } from './loops.js'

export const HARMLESS = ['recover', 'claim', 'analyst_brief', 'shell_reset'] // they touch only dopt's records and shell

const WAITING = 'a change is pending until history is next aged or compacted, as it would empty the cache'

const registered = new Map() // by bare name: the definition as JSON, and how to take it back
const described = new Map() // the host's tools, with the characters that each adds to a request
let hidden = [], switched = [], isCatalogueNew = false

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
  const isRewriting = loop.steps === (loop.compactedStep ?? 0)
  if (loop.agentId) return // the host has one pool of tools, and a subagent keeps what it started with
  if (!(tools || hide || isRewriting)) return
  Object.assign(loop, { tools: tools ?? loop.tools ?? [], hide: hide ?? loop.hide ?? [] })
  let isWaiting = false
  for (const { name, description, input_schema: inputSchema } of loop.tools) {
    const spec = JSON.stringify([description, inputSchema])
    if (registered.get(name)?.spec === spec) continue
    // recover cannot wait: text is already being shortened.
    if (isRewriting || name === 'recover' || (loop.can.add_tools && !registered.has(name))) {
      const traits = HARMLESS.includes(name) ? {} : { runsCode: true }
      const made = await $.tool.register({ name, description, inputSchema, isDeferred: false, ...traits }).catch(() => ({}))
      registered.set(name, { spec, dispose: made.dispose })
      if (name === 'recover' && !(await isCallable($, made.tool))) return withoutRecover($, loop)
    } else isWaiting = true
  }
  for (const [name, { dispose }] of registered) {
    if (loop.tools.some(tool => tool.name === name)) continue
    isWaiting ||= !isRewriting
    if (isRewriting && registered.delete(name)) await dispose?.()
  }
  if (String(hidden) !== String(loop.hide)) {
    isWaiting ||= !isRewriting
    if (isRewriting) {
      switched = [...hidden, ...loop.hide]
      hidden = loop.hide
      await $.ui.invalidate('tool.offer')
    }
  }
  if (isWaiting !== Boolean(loop.isWaiting)) await tell($, loop, 'notice', { topic: 'tools', text: isWaiting ? WAITING : '' })
  loop.isWaiting = isWaiting
}

async function isCallable($, tool) {
  return Boolean(tool) && (await $.tool.check({ tool, input: {} }).catch(() => ({ decision: 'deny' }))).decision !== 'deny'
}

// The user's rules take it from the model, which shows only once it is there. The session starts again without it.
async function withoutRecover($, loop) {
  Object.assign(loop, { lacksRecover: true, starting: undefined })
  await offer($, loop, await start($, loop))
}

export async function reportCatalogue($, loop) {
  if (!isCatalogueNew) return
  isCatalogueNew = false
  await tell($, loop, 'catalogue', { tools: [...described].map(([name, chars]) => ({ name, chars })) })
}
