// pi asks no permission, but other extensions guard its `bash` tool. So a command for dopt's shell goes to pi as a call
// of `bash`, which they may refuse or rewrite. If it gets past them, dopt's shell stands in, and they see its output.
import { blocksOf, textOf } from '../../link/formats.mjs'
import { inFolder } from '../../link/shell.mjs'

const REFUSED_TIMEOUT_S = -1

/** Whether pi's `bash` is on, and is a plain local shell: another may be a sandbox, or on another machine. */
export function hasPlainShell(pi) {
  const { shellPath, shellCommandPrefix } = pi.getSettings()
  const isOwn = pi.getAllTools().find(tool => tool.name === 'bash')?.sourceInfo.source === 'builtin'
  return isOwn && pi.getActiveTools().includes('bash') && !shellPath && !shellCommandPrefix
}

export class Guards {
  #waiting = new Map() // by the id of the call of dopt's tool

  /**
   * Gives the command that the guards allow, and `show(reply)`, which gives the reply as they leave it.
   * Throws if they refuse.
   */
  async pass({ id, signal }, ctx, command, cwd) {
    const asked = cwd && cwd !== ctx.cwd ? inFolder(cwd, command) : command
    const [allowed, replied] = [Promise.withResolvers(), Promise.withResolvers()]
    this.#waiting.set(id, { allowed, replied })
    // Each of the two alone keeps pi's own shell from starting: it refuses the timeout, and is stopped as it begins.
    const stop = new AbortController()
    const options = { signal: AbortSignal.any([stop.signal, signal].filter(Boolean)), onUpdate: () => stop.abort() }
    const outcome = ctx.executeTool('bash', { command: asked, timeout: REFUSED_TIMEOUT_S }, options).then(
      ({ result, isError }) => ({ text: textOf(result.content), is_error: isError }),
    )
    const first = await Promise.race([allowed.promise, outcome]).finally(() => this.#waiting.delete(id))
    if (typeof first !== 'string') throw new Error(first.text)
    const show = reply => {
      replied.resolve(reply)
      return outcome
    }
    return { command: first === asked ? command : first, show }
  }

  /** For `tool_result`, which a call that was refused does not reach. */
  async reached({ parentToolCallId, input }) {
    const { allowed, replied } = this.#waiting.get(parentToolCallId) ?? {}
    if (!allowed) return undefined
    allowed.resolve(input.command)
    const reply = await replied.promise
    return { content: blocksOf(reply.text), isError: Boolean(reply.is_error) }
  }
}
