// Between the body of a Messages request and the engine's items, one item for each block. No I/O.

import { hostsMark, shortenTail, systemWithRoom } from './marks.js'

export const PREFIX = 'mcp__dopt__'

const SUMMARY_OPENING = 'This session is being continued from'
const REMINDER = '<system-reminder>'
const REMINDER_END = '</system-reminder>'

const blocksOf = content => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []))

export function itemsOf({ messages }) {
  const calls = new Map()
  return messages.flatMap(({ role, content }) => blocksOf(content).map(block => itemOf(role, block, calls)))
}

function itemOf(role, block, calls) {
  if (block.type === 'tool_use') {
    calls.set(block.id, block)
    return { kind: 'call', call_id: block.id, tool: block.name, arguments: block.input }
  }
  if (block.type === 'tool_result') return resultOf(block, calls.get(block.tool_use_id))
  if (block.type === 'thinking' || block.type === 'redacted_thinking') {
    return { kind: 'reasoning', text: `${block.thinking?.length} ${(block.signature ?? block.data ?? '').slice(-200)}` }
  }
  const text = block.text ?? `${block.type} ${block.id ?? block.source?.data?.length}`
  return { kind: { assistant: 'answer', system: 'system' }[role] ?? 'input', text }
}

/** The fields that a `result` event has too. */
export function resultOf(block, call) {
  const parts = blocksOf(block.content)
  return {
    kind: 'result',
    call_id: block.tool_use_id,
    tool: call?.name,
    arguments: call?.input,
    ...textAndReminders(parts),
    is_error: block.is_error,
    has_media: parts.some(part => part.type !== 'text'),
    loads: [call?.name, ...parts.map(part => part.tool_name)].filter(Boolean),
  }
}

/**
 * For some models the host joins its reminders to the result before them. They are no part of that result, which must
 * keep its edits through a change of model, and they go out as they are.
 */
function textAndReminders(parts) {
  const whole = parts.length === 1 ? (parts[0].text ?? '') : parts.flatMap(part => part.text ?? []).join('\n')
  let text = whole
  while (text.trimEnd().endsWith(REMINDER_END) && text.includes(`\n${REMINDER}`)) {
    text = text.slice(0, text.lastIndexOf(`\n${REMINDER}`))
    if (text.endsWith('\n')) text = text.slice(0, -1)
  }
  return { text, reminders: whole.slice(text.length) }
}

/** A name for the host's latest summary among the items; empty if there is none. */
export function summaryIn(items) {
  const found = items.filter(item => item.kind === 'input' && item.text.startsWith(SUMMARY_OPENING))
  return found.length ? `${found.length}:${found.at(-1).text.length}` : ''
}

/** Whether an item brings a prompt that the user typed. One typed mid-turn may ride in a result, as a reminder. */
export function brings(item, prompt) {
  const text = item.kind === 'result' ? item.reminders : item.text
  const command = /^\/\S+/.exec(prompt)?.[0]
  return `\n${text}\n`.includes(`\n${prompt}\n`) || (Boolean(command) && text.includes(`<command-name>${command}<`))
}

/** The host's requests beside a conversation, such as for a summary, leave their last message out of the cache. */
export function isBesideConversation({ messages, tools }) {
  const isMarked = message => blocksOf(message.content).some(block => block.cache_control)
  return !tools?.length || (messages.length > 1 && !isMarked(messages.at(-1)) && isMarked(messages.at(-2)))
}

/** The body in another form, or nothing if that is the same. The given body is not changed. */
export function edited(body, { edits, toolList, marks }) {
  const mark = hostsMark(body)
  const marked = (mark && marks?.after) || []
  let position = 0
  let tailFrom = 0 // the first message after our last mark
  const messages = body.messages.map((message, number) => {
    const first = position
    const blocks = blocksOf(message.content)
    position += blocks.length
    const isMarked = marked.some(at => first <= at && at < position)
    if (isMarked) tailFrom = number + 1
    if (!isMarked && !blocks.some((_, at) => Object.keys(edits[first + at] ?? {}).length)) return message
    const content = blocks.flatMap((block, at) => changed(block, edits[first + at], marked.includes(first + at) && mark))
    return { ...message, content: content.length ? content : [{ type: 'text', text: '…' }] } // none may be empty
  })
  if (marked.length && marks.short_tail) shortenTail(messages, tailFrom)
  const tools = body.tools?.filter(tool => stays(tool, toolList))
  const isSame = tools?.length === body.tools?.length && messages.every((each, at) => each === body.messages[at])
  const system = marked.length ? systemWithRoom(body, messages) : body.system
  return isSame ? undefined : { ...body, system, messages, tools }
}

function changed(block, { text = undefined, arguments: input = undefined, drop = false, append = [] } = {}, ourMark) {
  if (drop) return []
  const { cache_control: mark = ourMark, ...first } = block
  if (input !== undefined) first.input = input
  if (text !== undefined && block.type === 'text') first.text = text
  else if (text !== undefined) {
    const whole = text + textAndReminders(blocksOf(block.content)).reminders
    first.content = typeof block.content === 'string' ? whole : [{ type: 'text', text: whole }]
  }
  const injected = append.map(each => ({ type: 'text', text: `${REMINDER}\n${each.text}\n${REMINDER_END}` }))
  const blocks = [first, ...injected]
  if (mark) blocks.at(-1).cache_control = mark // so that what is injected is cached with the rest
  return blocks
}

/** A deferred tool is in no prefix, and a message may refer to it, so it always stays. */
function stays({ name, defer_loading: isDeferred }, { own, hide = [] }) {
  if (isDeferred || !own) return true
  return name.startsWith(PREFIX) ? own.some(tool => PREFIX + tool.name === name) : !hide.includes(name)
}
