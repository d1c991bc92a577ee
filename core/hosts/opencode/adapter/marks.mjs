// Anthropic's cache marks in a body of the Messages or the Chat Completions API. No I/O.

const MOST_MARKS = 4

/** Whatever has a mark, in order: a tool, a block or a whole message. */
const holdersIn = list =>
  (Array.isArray(list) ? list : []).flatMap(each => [...holdersIn(each.content), ...(each.cache_control ? [each] : [])])

/** The host's last mark in the history, if it caches at all. */
export const hostsMark = ({ messages = [] }) => holdersIn(messages.slice(-2)).at(-1)?.cache_control

/** The edits, with `mark` for the items at these positions. */
export function withMarks(edits, positions, mark) {
  return { ...edits, ...Object.fromEntries(positions.map(at => [at, { ...edits[at], mark }])) }
}

/**
 * The body's JSON, without as many of the host's marks as must go to leave room for those that are `ours`. The host
 * marks its last two messages, of which the last is enough, and so is the last mark of the head.
 */
export function jsonWithRoom(body, ours) {
  const isSystem = message => message.role === 'system'
  const head = [body.tools, body.system, body.messages.filter(isSystem)].flatMap(holdersIn)
  const history = holdersIn(body.messages.filter(message => !isSystem(message)))
  const spare = [...history.slice(0, -1).filter(each => each.cache_control !== ours), ...head.slice(0, -1)]
  const unmarked = spare.slice(0, Math.max(head.length + history.length - MOST_MARKS, 0))
  if (!unmarked.length) return JSON.stringify(body)
  return JSON.stringify(body, (_, value) => (unmarked.includes(value) ? { ...value, cache_control: undefined } : value))
}
