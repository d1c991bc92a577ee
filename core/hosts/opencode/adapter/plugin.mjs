// dopt's plugin for OpenCode: ties the host's hooks to the session that they concern. OpenCode calls every export.
import { connect } from '../../link/client.mjs'
import { LOAD } from '../../link/deferred.mjs'
import { wrapFetch } from './fetch.mjs'
import { Host } from './host.mjs'
import { Session } from './session.mjs'

export async function Dopt({ client, directory, worktree }, installed) {
  const link = connect(client, installed)
  if (!link) return {}
  // The host takes tools only now. Each request then leaves out those that its session is not offered.
  const { tools: own } = await link.hello
  const tools = own ? [...own, LOAD] : []
  const host = new Host(
    client,
    directory,
    worktree,
    tools.map(tool => tool.name),
  )
  wrapFetch()
  const sessions = new Map()
  const of = id => sessions.get(id) ?? sessions.set(id, new Session(host, link, id)).get(id)
  const end = id => {
    sessions.get(id)?.end()
    sessions.delete(id)
  }
  const safely = hook => (input, output) => link.attempt(() => hook(input, output))

  return {
    tool: Object.fromEntries(
      tools.map(({ name, description }) => [
        name,
        { description, args: {}, execute: (given, call) => of(call.sessionID).call(name, given, call) },
      ]),
    ),

    // `args` would make every field required.
    'tool.definition': safely(({ toolID }, definition) => {
      const ours = tools.find(tool => tool.name === toolID)
      if (ours) definition.jsonSchema = ours.input_schema
    }),

    config: safely(config => {
      config.command = {
        dopt: { template: 'dopt', description: 'Steer dopt: status, level, stats, modes' },
        ...config.command,
      }
      host.configure(config)
    }),

    'experimental.session.compacting': safely(({ sessionID }) => (of(sessionID).summarising = true)),

    'experimental.chat.messages.transform': safely(async (_, { messages }) => {
      if (messages.length) await of(messages[0].info.sessionID).beforeRequest(messages)
    }),

    'chat.params': safely(({ sessionID, agent, message }) => {
      if (agent !== message.agent) return // for a title or a summary, which has no tools
      const hidden = sessions.get(sessionID)?.hidden() ?? host.ours
      message.tools = { ...message.tools, ...Object.fromEntries(hidden.map(name => [name, false])) }
    }),

    'chat.headers': safely(({ sessionID, agent, message }, { headers }) => {
      if (agent === message.agent) Object.assign(headers, sessions.get(sessionID)?.headers())
    }),

    async 'tool.execute.before'({ tool, sessionID }, { args }) {
      const reason = await link.attempt(() => sessions.get(sessionID)?.denial(tool, args))
      if (reason) throw new Error(reason)
    },

    // A command is a prompt to the host. Only an error keeps it from the model.
    async 'command.execute.before'({ command, sessionID, arguments: text }) {
      if (command !== 'dopt') return
      const reply = await of(sessionID).command(text.trim() || 'status')
      await host.show(sessionID, reply.text ?? reply.error)
      throw new Error('dopt has answered; nothing was sent to the model')
    },

    'shell.env': safely((_, { env }) => Object.assign(env, link.restore)),

    event: safely(({ event: { type, properties } }) => {
      if (type === 'message.part.updated') sessions.get(properties.part.sessionID)?.streamed(properties.part)
      if (type === 'session.deleted') end(properties.info.id)
      if (type === 'session.idle' && sessions.get(properties.sessionID)?.parent) end(properties.sessionID)
    }),

    dispose: safely(() => link.close()),
  }
}
