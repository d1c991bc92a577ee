// dopt's extension for pi: ties the host's events to its one session. pi loads it anew for each session.
import { connect } from '../../link/client.mjs'
import { Session } from './session.mjs'

export default function dopt(pi, installed) {
  let link
  let session
  const on = (name, handler) => pi.on(name, (event, ctx) => session && link.attempt(() => handler(event, ctx)))

  // pi also loads extensions where no session follows, so nothing starts before this.
  pi.on('session_start', async (_, ctx) => {
    link ??= connect('pi', installed)
    if (!link || session) return
    const { tools = [] } = await link.hello
    const taken = pi.getAllTools().map(tool => tool.name)
    const ours = tools.filter(tool => !taken.includes(tool.name))
    const names = ours.map(tool => tool.name)
    session = new Session(pi, link, ctx.sessionManager.getSessionId(), names)
    // All are registered, and each request leaves out those that the session is not offered.
    for (const { name, description, input_schema: parameters } of ours) {
      const execute = (id, given, signal, _onUpdate, ctx) => session.call({ id, tool: name, given, signal }, ctx)
      pi.registerTool({ name, label: name, description, parameters, exposure: 'model-only', execute })
    }
    pi.registerCommand('dopt', {
      description: 'See and steer dopt: status, level N, stats, age, help',
      handler: (text, ctx) => session.command(text.trim() || 'status', ctx),
    })
    await link.attempt(() => session.begin(ctx))
  })

  on('context_with_system', ({ messages }, ctx) => session.beforeRequest(messages, ctx))
  on('before_provider_request', ({ payload }) => session.beforeSending(payload))
  on('after_provider_response', ({ status }) => session.responded(status))
  on('message_end', ({ message }, ctx) => (message.role === 'assistant' ? session.answered(message, ctx) : undefined))
  on('turn_end', event => session.turnEnded(event))
  on('tool_call', ({ toolName, input }) => session.check(toolName, input))
  on('tool_result', event => session.guards.reached(event))

  on('session_shutdown', async () => {
    await session.end()
    link.close()
    session = link = undefined
  })
}
