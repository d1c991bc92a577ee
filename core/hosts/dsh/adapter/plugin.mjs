// dopt's plugin for DeepSeek Harness: ties the host's events to the agent that they concern.
import { connect } from '../../link/client.mjs'
import { Agent } from './agent.mjs'
import { answerDryRuns, isDryRun } from './permission.mjs'
import { isEdited } from './stream.mjs'

export const name = 'dopt'
export const inject = ['tools', 'systemPrompt']

export function apply(ctx, installed) {
  const link = connect(name, installed)
  if (!link) return
  const agents = new Map()
  const of = agent =>
    agents.get(agent.session) ?? agents.set(agent.session, new Agent(ctx, link, agent)).get(agent.session)
  const drop = session => {
    link.attempt(() => agents.get(session)?.end())
    agents.delete(session)
  }
  const reassembling = new WeakSet()

  ctx.on('session/event', (session, { type, data }) => {
    if (type === 'assistant/message') link.attempt(() => agents.get(session)?.answered(data))
  })
  ctx.on('agent/disposed', ({ agent }) => drop(agent.session))
  ctx.effect(() => () => {
    for (const session of [...agents.keys()]) drop(session)
    link.close()
  })

  // A step begins here: the host fixes its tools before `agent/pre-step`, and compacts in that.
  ctx.on(
    'system-prompt/assemble',
    async (assembly, context, next) => {
      const { agent, signal } = context
      if (!agent || !signal) return next() // a preview, for which no request follows
      if (reassembling.has(context) || !(await link.attempt(() => of(agent).prepare()))) return next()
      reassembling.add(context)
      return ctx.systemPrompt.assemble(context) // with the tools that were just registered
    },
    { prepend: true },
  )

  // Only the requests of a conversation, and those for its summary, have a history of tools.
  ctx.on(
    'llm/stream',
    (request, next) => {
      const agent = request.toolHistory && !isEdited(request) && ctx.get('agents')?.get(request.sessionId)
      return agent ? of(agent).stream(request, next) : next()
    },
    { global: true },
  )

  ctx.on('tools/pre-execute', async (call, next) => {
    const reason = call.agent && !isDryRun(call) && (await link.attempt(() => of(call.agent).denial(call)))
    return reason ? { kind: 'deny', reason } : next()
  })
  answerDryRuns(ctx)

  // The host puts "Error: " before the text of a tool that has thrown, which for a command is just its output.
  ctx.on('tools/post-execute', async (call, result, next) => {
    const decision = await next()
    if (decision.kind !== 'accept' || 'value' in decision || !call.agent || call.parent) return decision
    const content = agents.get(call.agent.session)?.tools.failureOf(call, decision.content ?? result.content)
    return content ? { ...decision, content } : decision
  })

  ctx.inject(['commands'], ({ commands }) => {
    commands.register({
      name,
      description: 'Steer dopt: status, level, stats, modes, age, rearm, ledger, memory',
      input: { hint: 'level 2' },
      async handler({ agent, rawInput }) {
        const { text, error, is_error } = await of(agent).command(rawInput.trim())
        return { kind: error || is_error ? 'error' : 'success', text: text ?? error }
      },
    })
  })
}
