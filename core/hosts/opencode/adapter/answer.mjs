// A provider's streamed answer, with each call of a tool that waits put as the host knows it.
import { Unwrapper } from '../../link/deferred.mjs'
import { parsed } from '../../link/formats.mjs'

const KEEP_ALIVE = ':\n' // a comment, so that the host does not take a stream that is held back for a dead one

export function unwrapped(response, api, waiting) {
  if (!waiting.length || !response.ok || !response.body) return response
  const unwrapper = new Unwrapper(({ data }) => (data ? api.callPieces(data) : []), waiting)
  let unfinished = ''
  const lines = new TransformStream({
    transform(text, out) {
      const ended = (unfinished + text).split('\n')
      unfinished = ended.pop()
      const passed = ended.filter(line => !unwrapper.holds({ line, data: dataOf(line) }))
      out.enqueue(passed.map(line => `${line}\n`).join('') + (passed.length < ended.length ? KEEP_ALIVE : ''))
    },
    flush(out) {
      const held = unwrapper.release().map(({ line, data }) => (data ? `data: ${JSON.stringify(data)}` : line))
      out.enqueue([...held, unfinished].join('\n'))
    },
  })
  const body = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(lines).pipeThrough(new TextEncoderStream())
  const headers = new Headers(response.headers)
  for (const name of ['content-length', 'content-encoding']) headers.delete(name)
  return new Response(body, { status: response.status, statusText: response.statusText, headers })
}

function dataOf(line) {
  const data = line.startsWith('data:') ? parsed(line.slice('data:'.length)) : undefined
  return typeof data === 'object' ? data : undefined
}
