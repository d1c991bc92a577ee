// What the host can do for one agent, as the fields of a `start` event.
import { shellTool } from './permission.mjs'

export async function abilities(ctx, agent) {
  const { provider, model, maxTokens } = agent.session.requestHeader()?.config ?? agent.options
  const info = await ctx
    .get('llm')
    ?.resolveModelInfo(provider, model)
    .catch(() => undefined)
  const metered = Boolean(ctx.get('tokenMeter'))
  return {
    model,
    compacts_at_tokens: metered ? threshold(ctx, agent, { provider, model, maxTokens }, info) : undefined,
    can: {
      shell: Boolean(shellTool(ctx, agent)),
      rewrite_notes: true,
      declare_tools: true,
      marks: false, // its providers' adapters place them, after any listener
      short_tail: false,
      add_tools: Boolean(info?.toolUpdate),
      hide_at_once: false,
      inject_at_start: false,
    },
  }
}

/** The size at which the host prunes and then summarises. In the web app each preset has its own compaction. */
function threshold(ctx, agent, { provider, model, maxTokens }, info) {
  const config = (ctx.get('agentPresets')?.serviceFor(agent, 'compaction') ?? ctx.get('compaction'))?.config
  const window = info?.context?.contextWindow
  if (!config?.auto || !window) return undefined
  const own = config.modelPolicies?.find(each => each.provider === provider && each.model === model)
  const room = window - (maxTokens ?? info.defaultMaxTokens ?? 0) - (own?.headroomTokens ?? config.headroomTokens)
  const tokens = Math.floor(Math.min(window * (own?.thresholdRatio ?? config.thresholdRatio), room))
  return tokens > 0 ? tokens : undefined
}
