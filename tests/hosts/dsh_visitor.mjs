// Opens a session in DSH's web app, or a fork of one, and sends a message, through the service that the browser calls.
export const name = 'visitor'
export const inject = ['sessionController', 'appReady']

export function apply(ctx, { cwd, forks, text = 'Run the scripted check.' }) {
  ctx.appReady.onReady(async () => {
    const { sessionId } = await (forks
      ? ctx.sessionController.fork({ sessionId: forks })
      : ctx.sessionController.create({ cwd }))
    const content = [{ type: 'text', text }]
    await ctx.sessionController.prompt(
      { sessionId, requestId: 'first', mode: 'queue', content },
      new AbortController().signal,
    )
  })
}
