// dopt's tools, registered for one agent alone, since each session has its own tier.
import { LOAD } from '../../link/deferred.mjs'
import { blocksOf, textOf } from '../../link/formats.mjs'
import { permit, refuseWrite } from './permission.mjs'

export class Tools {
  changes = 0
  ran = new Map() // the command that each call ran, by its id
  #offered = new Map()
  #names = new Set([LOAD.name]) // of all that dopt has ever registered here, or may have in an earlier process
  #withdrawLoader
  #failures = new WeakMap()

  /** @param {import('../../link/client.mjs').Client} link */
  constructor(ctx, link, agent) {
    this.ctx = ctx
    this.link = link
    this.agent = agent
    link.hello.then(({ tools = [] }) => tools.map(tool => this.#names.add(tool.name)))
  }

  has(name) {
    return this.#offered.has(name) || (name === LOAD.name && Boolean(this.#withdrawLoader))
  }

  /** Whether a tool of a request is dopt's. One that was withdrawn stays in the request's history of tools. */
  isOurs(name, { tools = [] }) {
    return this.has(name) || (this.#names.has(name) && !tools.some(tool => tool.name === name))
  }

  /** The content for a failed call of ours, unless another plugin has changed what the host made of it. */
  failureOf(call, content) {
    const text = this.#failures.get(call)
    return text !== undefined && textOf(content) === `Error: ${text}` ? blocksOf(text) : undefined
  }

  offer(tools) {
    const wanted = new Map(tools.map(tool => [tool.name, JSON.stringify(tool)]))
    for (const [name, { definition, withdraw }] of this.#offered) {
      if (wanted.get(name) === definition) continue
      withdraw()
      this.#offered.delete(name)
      this.changes += 1
    }
    for (const tool of tools.filter(tool => !this.has(tool.name))) {
      const withdraw = this.#register(tool, (_, call) => this.#run(call))
      this.#offered.set(tool.name, { definition: wanted.get(tool.name), withdraw })
      this.changes += 1
    }
  }

  /** `load(arguments)` answers the tool that describes those which wait. */
  offerLoader(load) {
    if (this.#withdrawLoader) return
    this.#withdrawLoader = this.#register(LOAD, load)
    this.changes += 1
  }

  withdraw() {
    this.offer([])
    this.#withdrawLoader?.()
  }

  #register({ name, description, input_schema: parameters }, execute) {
    this.#names.add(name)
    const output = { schema: { type: 'string' }, render: (_, text) => blocksOf(text) }
    return this.agent.ctx.get('tools').register({ name, description, parameters, output, execute })
  }

  async #run(call) {
    const fields = { tool: call.name, arguments: call.arguments, call_id: call.callId, shorten: false }
    const allow = command => {
      this.ran.set(call.callId, command)
      return permit(this.ctx, call, command)
    }
    const reply = await this.link.call(
      call.agent.session.id,
      fields,
      { command: allow, write: () => refuseWrite(this.ctx, call) },
      call.signal,
    )
    if (reply.tools) this.offer(reply.tools)
    if (!reply.is_error) return reply.text
    this.#failures.set(call, reply.text)
    throw new Error(reply.text)
  }
}
