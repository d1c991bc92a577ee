// Between DSH's messages and the engine's items. No I/O.
import { standIns, withWrappedCalls } from '../../link/deferred.mjs'
import { blocksOf, editedMessages, injectedTexts, isSameList, itemsOf, parsed, stays, textOf } from '../../link/formats.mjs'

const SOURCE = 'dopt'

/** A format, as link/formats.mjs describes it. */
export const MESSAGES = {
  items(message) {
    const { role, content, source } = message
    if (role === 'tool') return resultsIn(message)
    if (role === 'assistant') return content.map(block => answerOf(block, message.id))
    if (role !== 'user') return [] // the system prompt, or a change of tools
    return [{ kind: 'input', text: textOf(content), said: source?.kind === 'user' ? textOf(content) : undefined }]
  },

  edited(message, edits) {
    const injected = injectedTexts(edits).map((text, number) => ({
      id: `${message.id}-${SOURCE}-${number}`,
      role: 'user',
      content: blocksOf(text),
      source: { kind: SOURCE },
    }))
    if (message.role === 'user') return [message, ...injected]
    const changed = message.role === 'tool' ? withResults(message, edits) : editedAnswer(message, edits)
    return changed.content.length ? [changed, ...injected] : injected
  },
}

function answerOf(block, messageId) {
  if (block.type === 'tool-call') {
    return { kind: 'call', call_id: block.id, tool: block.name, arguments: parsed(block.arguments) }
  }
  if (block.type === 'reasoning') return { kind: 'reasoning', text: `${messageId} ${block.text.length}` }
  return { kind: 'answer', text: block.text ?? block.type }
}

/** Each run of text is a result of its own, so that an image between two runs keeps its place. */
function resultsIn({ toolCallId: call_id, content, isError: is_error }) {
  const results = runsOf(content).map(({ start, end }) => ({ text: textOf(content.slice(start, end)) }))
  return (results.length ? results : [{ has_media: true }]).map(each => ({ kind: 'result', call_id, is_error, ...each }))
}

function runsOf(content) {
  const runs = []
  content.forEach((block, at) => {
    if (block.type !== 'text') return
    if (runs.at(-1)?.end === at) runs.at(-1).end += 1
    else runs.push({ start: at, end: at + 1 })
  })
  return runs
}

function withResults(message, edits) {
  const content = runsOf(message.content).reduceRight((all, { start, end }, at) => {
    const { text } = edits[at]
    return text === undefined ? all : all.toSpliced(start, end - start, ...blocksOf(text))
  }, message.content)
  return content === message.content ? message : { ...message, content }
}

/** The replay state holds the signatures and the ids that tie an answer to its reasoning, so it goes with that. */
function editedAnswer(message, edits) {
  const content = message.content.flatMap((block, at) => {
    const { drop, tool: name = block.name, arguments: given } = edits[at]
    if (drop) return []
    return given === undefined ? block : { ...block, name, arguments: JSON.stringify(given) }
  })
  const { replayState: _, ...unsigned } = message.source
  return { ...message, content, source: edits.some(edit => edit.drop) ? unsigned : message.source }
}

/** A name for the host's latest summary; empty if there is none. */
export const summaryOf = messages => messages.findLast(({ source }) => source?.compactionId)?.id ?? ''

/** Every tool that a request declares, also one that has been withdrawn since. */
export function declaredIn({ tools = [], toolHistory: history }) {
  const all = [...history.tools, ...history.updates.flatMap(update => update.additions), ...tools]
  return [...new Map(all.map(tool => [tool.name, tool])).values()]
}

/**
 * The request in another form, or nothing if that is the same. `isOurs` tells dopt's tools by their names, and
 * `waiting` names those that are deferred.
 */
export function inForm(request, messages, { edits, toolList }, isOurs, waiting) {
  const kept = tools => tools.filter(({ name }) => !waiting.includes(name) && stays(name, isOurs(name), toolList))
  const added = standIns(waiting).map(({ input_schema: parameters, ...rest }) => ({ ...rest, parameters }))
  const [declared, history] = [declaredIn(request), request.toolHistory]
  const all = waiting.length ? withWrappedCalls(edits, itemsOf(MESSAGES, messages), waiting) : edits
  const edited = editedMessages(MESSAGES, messages, all)
  if (edited === request.messages && isSameList(kept(declared), declared)) return undefined
  return {
    ...request,
    messages: edited,
    tools: request.tools && [...kept(request.tools), ...added],
    toolHistory: {
      tools: [...kept(history.tools), ...added],
      updates: history.updates.map(update => ({ ...update, additions: kept(update.additions) })),
    },
  }
}
