// Cache marks in the body of a Messages request. No I/O.

const MOST_MARKS = 4

/** The mark of the host's on the last block that has one, if it caches at all. */
export function hostsMark({ messages }) {
  const blocks = messages.slice(-2).flatMap(({ content }) => (Array.isArray(content) ? content : []))
  return blocks.findLast(block => block.cache_control)?.cache_control
}

/** With a short tail, the host's own marks after the last of ours last five minutes. Changes `messages`, not its items. */
export function shortenTail(messages, from) {
  for (let at = Math.max(from, messages.length - 2); at < messages.length; at++) {
    const { content } = messages[at]
    if (!Array.isArray(content)) continue
    const short = ({ ttl: _, ...mark }) => mark
    const blocks = content.map(block => (block.cache_control ? { ...block, cache_control: short(block.cache_control) } : block))
    messages[at] = { ...messages[at], content: blocks }
  }
}

/** The system prompt without as many of its first marks as must go to leave room for ours. Its last always stays. */
export function systemWithRoom({ system, tools = [] }, messages) {
  if (!Array.isArray(system)) return system
  const marksIn = blocks => (Array.isArray(blocks) ? blocks.filter(block => block.cache_control) : [])
  const all = [system, tools, ...messages.map(message => message.content)].flatMap(marksIn)
  const spare = marksIn(system).slice(0, -1).slice(0, Math.max(all.length - MOST_MARKS, 0))
  return system.map(block => (spare.includes(block) ? { ...block, cache_control: undefined } : block))
}
