// Opens a session in DSH's web app and sends a message, through the service that the browser calls.
export const name = 'visitor'
export const inject = ['sessionController', 'appReady']

export function apply(ctx, { cwd }) {
  ctx.appReady.onReady(async () => {
    const { sessionId } = await ctx.sessionController.create({ cwd })
    const content = [{ type: 'text', text: 'Run the scripted check.' }]
    await ctx.sessionController.prompt(
      { sessionId, requestId: 'first', mode: 'queue', content },
      new AbortController().signal,
    )
  })
}
