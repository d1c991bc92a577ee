// Writes an adapter's failures to errors.log in dopt's home, as core/base/error_log.py does for the engine. The log
// holds no text of the user's: of an exception it takes the type and the stack, and nothing of a child's stderr.

const MAX_BYTES = 256 << 10
const OLDER_FILES = 2
const REPEAT_MS = 60_000 // within this time, the same failure is not logged again

let last = { message: '', at: 0 }

/**
 * `message` must be dopt's own words. Never rejects.
 * @param {{ size(path: string): any, rename(from: string, to: string): any, append(path: string, text: string): any }} files
 * @param {string} home
 * @param {string} message
 * @param {unknown} [error]
 */
export async function record(files, home, message, error) {
  if (message === last.message && Date.now() - last.at < REPEAT_MS) return
  last = { message, at: Date.now() }
  const path = `${home}/errors.log`
  const line = `${JSON.stringify({ at: Date.now() / 1000, message, stack: stackOf(error) })}\n`
  if ((await quietly(() => files.size(path))) + line.length > MAX_BYTES) {
    for (let older = OLDER_FILES; older > 0; older--) {
      await quietly(() => files.rename(older > 1 ? `${path}.${older - 1}` : path, `${path}.${older}`))
    }
  }
  await quietly(() => files.append(path, line))
}

/** The innermost frames, as `folder/file:line`, outermost first. */
function stackOf(error) {
  if (!(error instanceof Error) || !error.stack) return undefined
  const frames = error.stack.replace(error.message, '').matchAll(/^\s+at .*?([\w-]+[\\/][\w-]+\.m?js:\d+)/gm)
  return [...frames]
    .slice(0, 8)
    .map(frame => frame[1])
    .reverse()
}

async function quietly(action) {
  try {
    return await action()
  } catch {
    return 0 // there is nowhere else to say it: stderr is the host's screen
  }
}
