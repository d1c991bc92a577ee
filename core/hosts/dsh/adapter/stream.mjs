// DSH's own request may not be changed, but a listener may answer it with another call. So an edited request goes out
// as a call of dopt's, and a refusal shows before any of it reaches the host.
import { Unwrapper } from '../../link/deferred.mjs'

const EDITED = Symbol.for('dopt.edited') // spread keeps it, so another plugin's copy of the call has it too

export const isEdited = request => EDITED in request

export const streamOf = (ctx, request) => ctx.get('llm').stream(Object.freeze({ ...request, [EDITED]: true }))

/** Reads a stream until it shows how the provider answered. Gives that as a status, and the whole stream. */
export async function opened(stream) {
  const iterator = stream[Symbol.asyncIterator]()
  const first = []
  let next = await iterator.next()
  for (; !next.done; next = await iterator.next()) {
    first.push(next.value)
    if (next.value.type !== 'usage') break
  }
  const failure = first.at(-1)?.reason?.failure
  async function* chunks() {
    try {
      yield* first
      if (!next.done) yield* { [Symbol.asyncIterator]: () => iterator }
    } finally {
      await iterator.return?.()
    }
  }
  if (!failure) return { status: 200, chunks: chunks() }
  return { status: failure.code === 'INVALID_REQUEST' ? 400 : 500, chunks: chunks() }
}

/** The chunks, with each call of a tool that waits put as the host knows it. */
export async function* unwrapped(chunks, waiting) {
  if (!waiting.length) return yield* chunks
  const unwrapper = new Unwrapper(callPieces, waiting)
  for await (const chunk of chunks) if (!unwrapper.holds(chunk)) yield chunk
  yield* unwrapper.release()
}

function callPieces(chunk) {
  const { type, index: key, block } = chunk
  if (type === 'tool-call-delta') return [{ key, holder: chunk, field: 'argumentsDelta' }]
  return block?.type === 'tool-call' ? [{ key, holder: block, field: 'arguments', isWhole: true }] : []
}
