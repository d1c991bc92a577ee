// DSH's own request may not be changed, but a listener may answer it with another call. So an edited request goes out
// as a call of dopt's, and a refusal shows before any of it reaches the host.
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
