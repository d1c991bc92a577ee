// Does what a person at DSH's front end, or another plugin, would do.
// `typed` is {call id: what is typed while it runs}.
import { randomUUID } from 'node:crypto'
import { appendFileSync } from 'node:fs'

export const name = 'person'
export const inject = ['tools', 'commands']

export function apply(ctx, { log, typed = {}, stops, guards, asks, answer, picture, fails, redacts, blocks, denies }) {
  const saw = what => appendFileSync(log, `${JSON.stringify(what)}\n`)
  const text = text => ({ type: 'text', text })

  ctx.on('tools/pre-execute', async ({ agent, name, callId, parent, signal, arguments: given }, next) => {
    for (const line of parent ? [] : (typed[callId] ?? [])) {
      if (line.startsWith('/')) saw((await ctx.commands.execute(agent, line, [], signal)).result)
      else agent.steer({ id: randomUUID(), role: 'user', content: [text(line)], source: { kind: 'user' } })
    }
    if (callId === stops && !parent) setTimeout(() => agent.cancel({ kind: 'user' }), 2500)
    return asks && name === 'bash' && given.command.includes(asks) ? { kind: 'ask', reason: given.command } : next()
  })
  ctx.on('approval/request', ({ reason }) => (saw({ asked: reason }), answer))
  if (guards)
    ctx.tools.guard(call => (call.name === 'bash' && call.arguments.command.includes(guards) ? 'GUARDED' : undefined))

  if (redacts) {
    const clean = block => (block.text ? text(block.text.replaceAll(redacts, 'REDACTED')) : block)
    const redact = async (_, result, next) => {
      const decision = await next()
      return { ...decision, content: (decision.content ?? result.content).map(clean) }
    }
    ctx.on('tools/post-execute', redact, { prepend: true }) // around all others, dopt's too
  }
  if (blocks) ctx.on('agent/pre-step', () => ({ kind: 'reject' }))

  if (denies) ctx.tools.guard(call => (call.name === denies ? 'Denied by a rule.' : undefined))

  if (fails) ctx.on('agent/request', () => Promise.reject(new Error('no route')))

  if (!picture) return
  let image
  ctx.on('tools/result', (_, { content }) => void (image ??= content.find(block => block.type === 'image')))
  ctx.tools.register({
    name: 'illustrated',
    description: 'Text, the first image that was read, and more text',
    parameters: { type: 'object', properties: {} },
    output: {
      schema: { type: 'string' },
      render: () => [text('before\n'.repeat(400)), image, text('after\n'.repeat(400))],
    },
    execute: () => '',
  })
}
