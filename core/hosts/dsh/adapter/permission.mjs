// The host asks nothing of a plugin's tool, so dopt's shell submits to what governs the host's own.
const PROGRAM = 'dopt-shell'
const dryRuns = new Map() // by the token of our call: whether its dry run got through

/** The agent's own shell tool, if its commands run on this machine under a policy that can be handed on. */
export function shellTool(ctx, agent) {
  if (!ctx.get('sandboxPolicy') || ctx.get('shell')?.sandboxMode === undefined) return undefined
  return ['bash', 'pwsh'].find(name => ctx.tools.get(name, agent))
}

export const isDryRun = call => dryRuns.has(call.parent)

/** A dry run is a call to the host's shell that meets every guard and approval, and is stopped before it runs. */
export function answerDryRuns(ctx) {
  ctx.on(
    'tools/execute',
    (call, next) => {
      if (!isDryRun(call)) return next()
      dryRuns.set(call.parent, true)
      const message = "allowed, and passed to dopt's shell"
      return { isError: true, error: { message }, content: [{ type: 'text', text: message }] }
    },
    { prepend: true },
  )
}

/** Throws unless the host would run `command`. Gives the fields that put dopt's shell in the host's sandbox. */
export async function permit(ctx, { agent, callId, rootCallId, token, signal }, command) {
  const name = shellTool(ctx, agent)
  if (!name) throw new Error('This agent may not run commands.')
  dryRuns.set(token, false)
  try {
    const given = { command, description: "Run in dopt's persistent shell" }
    const verdict = await ctx.tools.execute({
      name,
      arguments: given,
      agent,
      callId,
      rootCallId,
      parent: token,
      signal,
    })
    if (!dryRuns.get(token)) throw new Error(verdict.error?.message ?? 'The host did not allow the command.')
  } finally {
    dryRuns.delete(token)
  }
  const policy = policyOf(ctx, agent)
  if (policy.mode === 'danger-full-access') return {}
  const { argv } = await ctx.get('sandbox').confine([PROGRAM], policy, signal)
  if (argv.length < 2 || argv.at(-1) !== PROGRAM) throw new Error("The host's sandbox cannot hold dopt's shell.")
  return { sandbox: argv.slice(0, -1) }
}

/** Saving or removing a custom tool writes files, and changes what later sessions are offered. */
export function refuseWrite(ctx, { agent }) {
  if (policyOf(ctx, agent).mode === 'read-only') throw new Error('Custom tools cannot be changed in read-only mode.')
}

const policyOf = (ctx, agent) => ctx.get('sandboxPolicy').resolve({ session: agent.session })
