// pi's own messages as a format (link/formats.mjs). pi makes every provider's request from them. No I/O.
import { blocksOf, editedMessages, injectedTexts, resultOf, stays, textOf } from '../../link/formats.mjs'

const SIGNATURE_CHARS = 200 // of its end: enough to tell two apart

export const hasFailed = ({ stopReason }) => stopReason === 'error' || stopReason === 'aborted'

export const MESSAGES = {
  items(message) {
    const { role, content } = message
    if (role === 'system') return [{ kind: 'system', text: 'instructions and tools' }]
    if (role === 'assistant') return hasFailed(message) ? [] : content.map(answerItem) // pi sends no failed answer
    if (role === 'toolResult') {
      return [{ kind: 'result', call_id: message.toolCallId, is_error: message.isError, ...resultOf(content) }]
    }
    return message.excludeFromContext ? [] : [{ kind: 'input', text: message.summary ?? inputText(message) }]
  },

  edited(message, edits) {
    const injected = injectedTexts(edits).map(text => ({ role: 'user', content: blocksOf(text), timestamp: 0 }))
    if (message.role !== 'assistant') {
      const [{ text }] = edits
      return [text === undefined ? message : { ...message, content: blocksOf(text) }, ...injected]
    }
    const content = message.content.flatMap((block, at) => {
      const { drop, arguments: given } = edits[at]
      const kept = edits.some(edit => edit.drop) ? withoutReasoning(block) : block
      return drop ? [] : given === undefined ? kept : { ...kept, arguments: given }
    })
    return [...(content.length ? [{ ...message, content }] : []), ...injected]
  },
}

/** OpenAI refuses a block whose id names reasoning that is not there, and a gateway keeps a copy of that with a call. */
function withoutReasoning({ textSignature: _id, thoughtSignature: _copy, ...block }) {
  return block.type === 'toolCall' ? { ...block, id: callIdIn(block.id) } : block
}

const callIdIn = id => id.split('|')[0] // the rest is the id of the block

/** The messages in one form. `ours`: the names of dopt's tools. */
export function inForm(messages, { edits, toolList }, ours) {
  const edited = withTools(editedMessages(MESSAGES, messages, edits), ours, toolList)
  const calls = new Set(edited.flatMap(({ role, content }) => (role === 'assistant' ? content.map(each => each.id) : [])))
  const isParted = ({ role, toolCallId }) => role === 'toolResult' && !calls.has(toolCallId)
  return edited.map(each => (isParted(each) ? { ...each, toolCallId: callIdIn(each.toolCallId) } : each))
}

function answerItem(block) {
  if (block.type === 'toolCall') return { kind: 'call', call_id: block.id, tool: block.name, arguments: block.arguments }
  if (block.type !== 'thinking') return { kind: 'answer', text: block.text ?? block.type }
  const signed = `${block.thinking}${block.thinkingSignature ?? ''}`
  return { kind: 'reasoning', text: `${block.thinking.length} ${signed.slice(-SIGNATURE_CHARS)}` }
}

const inputText = ({ role, content, command, output }) =>
  role === 'bashExecution' ? `${command}\n${output}` : textOf(content)

/** Add to the items that follow the model's last answer what only their messages know. Each has one item. */
export function describeNew(items, messages) {
  const known = messages.filter(message => MESSAGES.items(message).length)
  for (let back = 1; back <= known.length && known.at(-back).role !== 'assistant'; back++) {
    const [{ role, details }, item] = [known.at(-back), items.at(-back)]
    if (role === 'user') item.said = item.text
    item.ran = details?.ranByDopt
  }
}

/** A name for the host's latest summary; empty if there is none. */
export const summaryOf = messages => `${messages.findLast(({ role }) => role === 'compactionSummary')?.timestamp ?? ''}`

/** The tools that the system messages leave declared. */
export function toolsIn(messages) {
  const tools = new Map()
  for (const { toolsRemoved = [], toolsAdded = [] } of messages) {
    for (const { name } of toolsRemoved) tools.delete(name)
    for (const tool of toolsAdded) tools.set(tool.name, tool)
  }
  return [...tools]
}

/** The messages, declaring only the tools that stay. */
function withTools(messages, ours, toolList) {
  const kept = tools => tools?.filter(({ name }) => stays(name, ours.includes(name), toolList))
  return messages.flatMap((message, at) => {
    if (message.role !== 'system') return message
    const [toolsAdded, toolsRemoved] = [kept(message.toolsAdded), kept(message.toolsRemoved)]
    const saysAnything = message.content.length || message.sections || toolsAdded?.length || toolsRemoved?.length
    return at === 0 || saysAnything ? { ...message, toolsAdded, toolsRemoved } : []
  })
}
