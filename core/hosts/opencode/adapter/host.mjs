// What the plugin asks of OpenCode's own API.
import { disabled } from './permission.mjs'

const RESERVED_TOKENS = 20_000
const OUTPUT_TOKENS = 32_000
// The providers' packages that speak one of the APIs in apis.mjs, unsigned.
const ON_WIRE =
  /^@(openrouter\/ai-sdk-provider|ai-sdk\/((google-vertex\/)?anthropic|openai(-compatible)?|azure|github-copilot|xai))$/

export class Host {
  #config = {}
  #agents
  #providers
  #catalogued = new Set()
  #unseen = new Set() // providers whose requests went by some other way than `fetch`

  constructor(client, directory, worktree, ours) {
    this.client = client
    this.directory = directory
    this.worktree = worktree
    this.ours = ours
  }

  configure(config) {
    this.#config = config
    // The built-in explorer is denied every tool that it does not name, and with no way back nothing may be cut.
    const explore = config.agent?.explore ?? {}
    if (Object.keys(explore.permission ?? {}).length) return
    if (config.permission?.['*'] || config.permission?.recover) return
    config.agent = { ...config.agent, explore: { ...explore, permission: { recover: 'allow' } } }
  }

  /** A session's record, and the permission rules for one agent in it. The last rule that matches counts. */
  async session(id, agent) {
    this.#agents ??= await data(this.client.app.agents())
    const record = await data(this.client.session.get({ path: { id } }))
    const own = this.#agents.find(each => each.name === agent)?.permission ?? [
      { permission: '*', pattern: '*', action: 'deny' },
    ]
    return { record, rules: [...own, ...(record.permission ?? [])] }
  }

  /** The fields of a `start` event, from the user's message that is being answered. */
  async describe(id, message) {
    const { agent, model, tools } = message ?? {}
    const { record, rules } = await this.session(id, agent)
    const has = name => !agent || (tools?.[name] !== false && !disabled(rules, name))
    return {
      host: 'opencode',
      workspace: record.directory,
      parent: record.parentID,
      model: model?.modelID,
      compacts_at_tokens: model && (await this.#threshold(model)),
      can: {
        recover: this.ours.includes('recover') && has('recover'),
        shell: has('bash'),
        rewrite_notes: true,
        declare_tools: true,
        marks: /claude/i.test(model?.modelID) && (await this.isOnWire(model)),
        short_tail: false, // the host caches for five minutes already
        hide_at_once: false,
        inject_at_start: false,
      },
    }
  }

  /** The sizes of the host's tools, the first time that a model is used. MCP tools are not listed. */
  async catalogue({ providerID: provider, modelID: model }) {
    if (this.#catalogued.has(model)) return undefined
    this.#catalogued.add(model)
    const tools = await data(this.client.tool.list({ query: { provider, model } }))
    return tools.filter(tool => tool.id !== 'invalid').map(tool => [tool.id, tool])
  }

  /** Whether dopt can edit the requests to this model as they leave. */
  async isOnWire(model) {
    return ON_WIRE.test((await this.#listed(model))?.api.npm) && !this.#unseen.has(model.providerID)
  }

  isMcp(tool) {
    return Object.keys(this.#config.mcp ?? {}).some(server => tool.startsWith(`${server.replace(/[^\w-]/g, '_')}_`))
  }

  passedUnseen({ providerID }) {
    this.#unseen.add(providerID)
  }

  /** Show text to the user alone. A message would give a busy agent one more step, so that gets a toast. */
  async show(id, text) {
    const status = (await data(this.client.session.status()))[id]
    if (status && status.type !== 'idle') return this.toast(text, 'info')
    // Any message sets the session's agent and model, so this one repeats them.
    const { agent, model } = await data(this.client.session.get({ path: { id } }))
    const variant = model?.variant === 'default' ? undefined : model?.variant
    const same = { agent, model: model && { providerID: model.providerID, modelID: model.id }, variant }
    const body = { ...same, noReply: true, parts: [{ type: 'text', text, ignored: true }] }
    return this.client.session.prompt({ path: { id }, body })
  }

  toast(message, variant) {
    return this.client.tui.showToast({ body: { title: 'dopt', message, variant } })
  }

  async #listed({ providerID, modelID }) {
    this.#providers ??= (await data(this.client.config.providers())).providers
    return this.#providers.find(each => each.id === providerID)?.models[modelID]
  }

  /** The reported size at which the host summarises. */
  async #threshold(model) {
    const limit = (await this.#listed(model))?.limit
    if (!limit?.context || this.#config.compaction?.auto === false) return undefined
    const output = Math.min(limit.output || OUTPUT_TOKENS, OUTPUT_TOKENS)
    const reserved = this.#config.compaction?.reserved ?? Math.min(RESERVED_TOKENS, output)
    return Math.max(0, limit.input ? limit.input - reserved : limit.context - output)
  }
}

async function data(request) {
  const { data, error } = await request
  if (error) throw new Error(`OpenCode refused a request: ${JSON.stringify(error)}`)
  return data
}
