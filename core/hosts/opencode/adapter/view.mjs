// How the model's view of a session differs from what the host stores. It is laid over each request, so the host
// keeps its originals and a resume without dopt sends them.

export class View {
  results = {} // by part id, which unlike a call's id is never reused
  calls = {}
  // The rest is kept by the engine for the next process.
  injected = [] // {after: a message's id, text}
  reasoningThrough = 0 // when the last answer before the latest ageing, or change of tools, was begun
  hidden // the names of the tools that the last request left out
  summary = '' // the host's latest
  needsRecover = false // it was made for an agent with that tool

  get saved() {
    const { injected, reasoningThrough, hidden, summary, needsRecover } = this
    return { notes: injected, reasoningThrough, hidden, summary, needsRecover }
  }

  /** Takes what `saved` gave. */
  load({ notes: injected = [], ...rest }) {
    Object.assign(this, rest, { injected })
  }

  rewrite({ results, calls, notes: replacements = [] }) {
    Object.assign(this.results, results)
    Object.assign(this.calls, calls)
    for (const { old, new: text } of replacements) {
      const found = this.injected.find(each => each.text.includes(old))
      if (found) found.text = found.text.replace(old, () => text)
    }
  }

  /** Changes the list in place, as the host requires, but none of the messages in it. */
  shorten(messages) {
    messages.forEach(({ info, parts }, at) => {
      if (info.role !== 'assistant') return
      const kept = info.time.created <= this.reasoningThrough ? parts.filter(part => part.type !== 'reasoning') : parts
      messages[at] = { info, parts: kept.map(part => this.#shown(part)) }
    })
  }

  inject(messages, user) {
    for (const [number, { after, text }] of [...this.injected.entries()].reverse()) {
      const at = messages.findLastIndex(message => message.info.id === after)
      const id = `${after}-dopt-${number}`
      const part = { id, messageID: id, sessionID: user.sessionID, type: 'text', text, synthetic: true }
      if (at >= 0) messages.splice(at + 1, 0, { info: { ...user, id }, parts: [part] })
    }
  }

  #shown(part) {
    const text = this.results[part.id]
    if (text === undefined && !this.calls[part.id]) return part
    const field = part.state.status === 'error' ? 'error' : 'output'
    return {
      ...part,
      state: { ...part.state, [field]: text ?? part.state[field], input: this.calls[part.id] ?? part.state.input },
    }
  }
}

/** The fields of a `result` event for each finished call that the host still sends, by part id. `ours`: dopt's tools. */
export function resultsOf(messages, ours) {
  const found = new Map()
  for (const { id, type, tool, state } of messages.flatMap(message => (isSent(message) ? message.parts : []))) {
    if (type !== 'tool' || state.time?.compacted || state.metadata?.interrupted) continue
    const text = state.status === 'error' ? state.error : state.output
    const failed = state.status === 'error' || Boolean(state.metadata?.exit)
    const ran = ours.includes(tool) ? state.metadata?.ran : undefined
    if (typeof text === 'string')
      found.set(id, { call_id: id, tool, arguments: state.input, text, is_error: failed, ran })
  }
  return found
}

export const typed = ({ parts }) =>
  parts.flatMap(part => (part.type === 'text' && !part.synthetic && !part.ignored ? [part.text] : [])).join('\n')

const isSent = ({ info }) => !info.error || info.error.name === 'MessageAbortedError'
