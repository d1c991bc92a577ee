// Registers dopt's tools with the host. Which of them a request lists is an edit of that request.
import { effectsOfTools } from './bridge.js'
import { offeredTo, start, tell } from './loops.js'
import { PREFIX } from './messages.js'

const LISTING_MS = 1500

const registered = new Map() // the definition as JSON, by bare name

export function registerOffer(on) {
  on('tool.offer', { for: 'list' }, async (_$, e, next) => {
    const answer = await next(e)
    if (answer.isOffered) offeredTo(e.agentId).add(e.tool)
    return answer
  })
}

// The host fixes a request's tools before a mod sees that request, so the engine is asked for them ahead of it.
export function prepare($, loop) {
  loop.preparedAt = Date.now()
  loop.preparing = tell($, loop, 'prepare').then(reply => offer($, loop, reply))
  return loop.preparing
}

export async function offer($, loop, { tools = [] }) {
  if (loop.agentId) return // the host has one pool of tools, and a subagent keeps what it started with
  const changed = tools.filter(tool => registered.get(tool.name) !== JSON.stringify(tool))
  await Promise.all(changed.map(tool => add($, tool)))
  if (changed.some(tool => tool.name === 'recover') && !(await canRecover($))) {
    Object.assign(loop, { lacksRecover: true, starting: undefined }) // that shows only now, so the session starts again
    await start($, loop)
  }
}

async function add($, tool) {
  const { name, description, input_schema: inputSchema } = tool
  registered.set(name, JSON.stringify(tool))
  const traits = ((await effectsOfTools($))[name] ?? 'runs') === 'runs' ? { runsCode: true } : {}
  const made = $.tool.register({ name, description, inputSchema, isDeferred: false, ...traits }).catch(() => {})
  // The host waits long for a tool to show up that the list of `--agent` leaves out.
  const { agentType } = await $.session.info()
  await Promise.race([made, ...(agentType ? [$.clock.sleep(LISTING_MS)] : [])])
}

async function canRecover($) {
  const tool = `${PREFIX}recover`
  if (!(await $.tool.list()).some(each => each.name === tool)) return false
  return (await $.tool.check({ tool, input: {} })).decision !== 'deny'
}
