// dopt's plugin for DeepSeek Harness: ties the host's events to the agent that they concern.
import { connect } from '../../link/client.mjs'
import { Agent } from './agent.mjs'
import { answerDryRuns, isDryRun } from './permission.mjs'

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

  ctx.on('agent/inbox/claimed', ({ agent, message }) => void link.attempt(() => of(agent).received(message)))
  ctx.on('session/event', (session, event) => void link.attempt(() => agents.get(session)?.logged(event)))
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
      if (!reassembling.has(context) && (await link.attempt(() => of(agent).step()))) {
        reassembling.add(context)
        return ctx.systemPrompt.assemble(context) // with the tools that were just registered
      }
      const whole = await next()
      return { ...whole, tools: (await link.attempt(() => of(agent).visibleTools(whole.tools))) ?? whole.tools }
    },
    { prepend: true },
  )

  ctx.on(
    'agent/pre-step',
    async ({ agent }, next) => {
      const decision = await next()
      if (decision.kind !== 'enter') return decision
      const injected = await link.attempt(() => of(agent).toInject(decision.messages))
      return injected?.length ? { ...decision, messages: [...decision.messages, ...injected] } : decision
    },
    { prepend: true },
  )

  ctx.on('tools/pre-execute', async (call, next) => {
    const reason = call.agent && !isDryRun(call) && (await link.attempt(() => of(call.agent).denial(call)))
    return reason ? { kind: 'deny', reason } : next()
  })
  answerDryRuns(ctx)

  // The host's spill policy wraps this, so it sees the shortened text. A nested call's result goes to a program.
  ctx.on('tools/post-execute', async (call, result, next) => {
    const decision = await next()
    if (decision.kind !== 'accept' || 'value' in decision || !call.agent || call.parent) return decision
    const content = await link.attempt(() =>
      of(call.agent).result(call, decision.content ?? result.content, result.isError),
    )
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
