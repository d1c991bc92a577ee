// Anthropic's cache marks in a body of the Messages or the Chat Completions API. No I/O.

const MOST_MARKS = 4

/** Whatever has a mark, in order: a tool, a block or a whole message. */
const holdersIn = list =>
  (Array.isArray(list) ? list : []).flatMap(each => [...holdersIn(each.content), ...(each.cache_control ? [each] : [])])

/** The host's last mark in the history, if it caches at all. */
export const hostsMark = ({ messages = [] }) => holdersIn(messages.slice(-2)).at(-1)?.cache_control

export const lifetimeOf = mark => (mark ? { '1h': 3600, '5m': 300 }[mark.ttl ?? '5m'] : undefined)

/**
 * The holders of as many of the host's marks as must go to leave room for those that are `ours`. Of the host's own, the
 * last in the history is enough, and so is the last in the head.
 */
export function spareHolders(body, ours) {
  const isSystem = message => message.role === 'system'
  const head = [body.tools, body.system, body.messages.filter(isSystem)].flatMap(holdersIn)
  const history = holdersIn(body.messages.filter(message => !isSystem(message)))
  const spare = [...history.slice(0, -1).filter(each => each.cache_control !== ours), ...head.slice(0, -1)]
  return spare.slice(0, Math.max(head.length + history.length - MOST_MARKS, 0))
}
