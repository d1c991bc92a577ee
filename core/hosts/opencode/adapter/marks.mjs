// dopt's cache marks in one of OpenCode's requests. No I/O.
import { spareHolders } from '../../link/marks.mjs'

/** The edits, with `mark` for the items at these positions. */
export function withMarks(edits, positions, mark) {
  return { ...edits, ...Object.fromEntries(positions.map(at => [at, { ...edits[at], mark }])) }
}

/** The body's JSON, without as many of the host's marks as must go to leave room for those that are `ours`. */
export function jsonWithRoom(body, ours) {
  const unmarked = spareHolders(body, ours)
  if (!unmarked.length) return JSON.stringify(body)
  return JSON.stringify(body, (_, value) => (unmarked.includes(value) ? { ...value, cache_control: undefined } : value))
}
