// OpenCode has no hook for a finished request or for its refusal, but its providers all end in the global `fetch`,
// also those of a login plugin. A request that is to be edited carries a header, which is taken off here. Any other
// request passes untouched, and of the headers only that one is read.
const HEADER = 'x-dopt-session'
const editors = new Map() // by session

/** Gives the headers that route a request to `edit(url, body, send)`, which gives the response. */
export function routeTo(session, edit) {
  editors.set(session, edit)
  return { [HEADER]: session }
}

export const forget = session => editors.delete(session)

let isWrapped = false

export function wrapFetch() {
  if (isWrapped) return
  isWrapped = true
  globalThis.fetch = new Proxy(globalThis.fetch, {
    apply(fetch, _, [url, init]) {
      if (typeof init?.body !== 'string') return fetch(url, init)
      const headers = new Headers(init.headers)
      const edit = editors.get(headers.get(HEADER))
      if (!edit || headers.has('x-amz-date')) return fetch(url, init) // a signature covers the body and the headers
      headers.delete(HEADER)
      headers.delete('content-length')
      return edit(url.url ?? String(url), init.body, body => fetch(url, { ...init, headers, body }))
    },
  })
}
