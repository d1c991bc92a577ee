// OpenCode's own messages: what they tell of a request's items, and how they are edited where the request itself
// cannot be. No I/O.
import { injectedTexts } from '../../link/formats.mjs'

const isSent = ({ info }) => !info.error || info.error.name === 'MessageAbortedError'
const isTyped = part => part.type === 'text' && !part.synthetic && !part.ignored
const CLEARED = 'cleared or interrupted'

export const typed = parts => parts.filter(isTyped).map(part => part.text)

/** A format, as link/formats.mjs describes it. */
export const PARTS = {
  items: message => (isSent(message) ? message.parts.flatMap(part => itemsIn(message.info.role, part)) : []),

  edited({ info, parts }, edits) {
    const waiting = [...edits]
    const kept = parts.flatMap(part => {
      const [own, result] = waiting.splice(0, itemsIn(info.role, part).length)
      return own?.drop ? [] : [result ? editedTool(part, own, result) : part]
    })
    const injected = injectedTexts(edits).map((text, number) => {
      const id = `${info.id}-dopt-${number}`
      const { sessionID, time, agent } = info
      const model = info.model ?? { providerID: info.providerID, modelID: info.modelID }
      return {
        info: { id, sessionID, role: 'user', time, agent, model },
        parts: [{ id, messageID: id, sessionID, type: 'text', text, synthetic: true }],
      }
    })
    return [{ info, parts: kept }, ...injected]
  },
}

function itemsIn(role, part) {
  if (part.type === 'reasoning') return [{ kind: 'reasoning', text: part.text + JSON.stringify(part.metadata) }]
  if (part.type === 'text' && !part.ignored) return [{ kind: role === 'user' ? 'input' : 'answer', text: part.text }]
  if (part.type === 'file' || part.type === 'compaction') return [{ kind: 'input', text: part.type }]
  if (part.type !== 'tool') return []
  const { callID: call_id, tool, state } = part
  const text = state.time?.compacted || state.metadata?.interrupted ? undefined : state[fieldOf(state)]
  return [
    { kind: 'call', call_id, tool, arguments: state.input },
    { kind: 'result', call_id, text: text ?? CLEARED, has_media: text === undefined },
  ]
}

const fieldOf = state => (state.status === 'error' ? 'error' : 'output')

function editedTool(part, { arguments: input }, { text }) {
  const state = { ...part.state, input: input ?? part.state.input }
  if (text !== undefined) state[fieldOf(state)] = text
  return { ...part, state }
}

/** Add to the items what only the host's messages say. `ours`: the names of dopt's tools. */
export function describe(items, messages, ours) {
  const tools = messages.filter(isSent).flatMap(({ parts }) => parts.filter(part => part.type === 'tool'))
  const byCall = Map.groupBy(tools, part => plainId(part.callID))
  for (const item of items.filter(item => item.kind === 'result')) {
    const { id, tool, state } = byCall.get(plainId(item.call_id))?.shift() ?? {}
    item.is_error = state?.status === 'error' || Boolean(state?.metadata?.exit)
    item.ran = ours.includes(tool) ? state.metadata?.ran : undefined
    item.former_id = id
  }
  // A prompt counts as the user's only as it stands in the request: another plugin may have taken something out.
  const unanswered = messages.slice(messages.findLastIndex(({ info }) => info.role === 'assistant') + 1)
  const inputs = items.filter(item => item.kind === 'input')
  for (const prompt of unanswered.flatMap(({ parts }) => typed(parts)).reverse()) {
    const item = inputs.findLast(item => !item.said && item.text.includes(prompt))
    if (item) item.said = prompt
  }
}

const plainId = id => id.replace(/[^\w-]/g, '_') // as the host sends it to some providers

/** A name for the host's latest summary that is the same in a fork; empty if there is none. */
export function summaryOf(messages) {
  const found = messages.findLast(({ info }) => info.role === 'assistant' && info.summary && !info.error)
  return found ? String(found.info.time.created) : ''
}
