// dopt's tools, registered for one agent alone, since each session has its own tier.
import { blocks } from './content.mjs'
import { permit, refuseWrite } from './permission.mjs'

export class Tools {
  changes = 0
  #offered = new Map()
  #answers = new WeakMap()

  /** @param {import('../../link/client.mjs').Client} link */
  constructor(ctx, link, agent) {
    this.ctx = ctx
    this.link = link
    this.agent = agent
  }

  has(name) {
    return this.#offered.has(name)
  }

  /** The text of our own reply to a call, which has been through the savings already. */
  answerTo(call) {
    return this.#answers.get(call)
  }

  offer(tools) {
    const wanted = new Map(tools.map(tool => [tool.name, JSON.stringify(tool)]))
    for (const [name, { definition, withdraw }] of this.#offered) {
      if (wanted.get(name) === definition) continue
      withdraw()
      this.#offered.delete(name)
      this.changes += 1
    }
    for (const { name, description, input_schema } of tools.filter(tool => !this.has(tool.name))) {
      const withdraw = this.agent.ctx.get('tools').register({
        name,
        description,
        parameters: input_schema,
        output: { schema: { type: 'string' }, render: (_, text) => blocks(text) },
        execute: (_, call) => this.#run(call),
      })
      this.#offered.set(name, { definition: wanted.get(name), withdraw })
      this.changes += 1
    }
  }

  async #run(call) {
    const fields = { tool: call.name, arguments: call.arguments, call_id: call.callId, shorten: !call.parent }
    const reply = await this.link.call(
      call.agent.session.id,
      fields,
      { command: command => permit(this.ctx, call, command), write: () => refuseWrite(this.ctx, call) },
      call.signal,
    )
    if (reply.tools) this.offer(reply.tools)
    this.#answers.set(call, reply.text)
    if (reply.is_error) throw new Error(reply.text)
    return reply.text
  }
}
