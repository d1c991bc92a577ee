// The provider's own form of a request, which only the cache marks need. No I/O.
import { blocksOf } from '../../link/formats.mjs'
import { hostsMark, lifetimeOf, spareHolders } from '../../link/marks.mjs'

export class Payloads {
  #marked = [] // the items that get a mark
  #beganAt = 0
  #seen = {}

  begin(markedItems = []) {
    this.#marked = markedItems
    this.#beganAt = Date.now()
  }

  /** The fields of a `request` event that the last payload showed. */
  seen() {
    return this.#seen
  }

  /** Marks a step's payload, or pi's own keep-alive of it. One for a summary is not cached, and stays as it is. */
  mark(payload) {
    const hosts = hostsMark(payload)
    if (!hosts) return
    const keptAliveS = Math.floor((Date.now() - this.#beganAt) / 1000)
    this.#seen = { thinks_by_turn: payload.thinking?.type === 'enabled', cache_life_s: lifetimeOf(hosts) + keptAliveS }
    const ours = { ...hosts }
    for (const message of this.#marked.map(item => lastOfStep(payload.messages, item))) {
      if (!message?.content.length) continue
      message.content = blocksOf(message.content)
      message.content.at(-1).cache_control ??= ours
    }
    for (const holder of spareHolders(payload, ours)) delete holder.cache_control
  }
}

/** The last message before the model's answer to a result; for any other item, before its first answer. */
function lastOfStep(messages, { call_id: id }) {
  const holds = message => message.tool_call_id === id || blocksOf(message.content).some(each => each.tool_use_id === id)
  const from = id ? messages.findIndex(holds) : 0
  const answer = from < 0 ? -1 : messages.findIndex((message, at) => at > from && message.role === 'assistant')
  return messages.slice(0, Math.max(answer, 0)).findLast(message => message.role !== 'system')
}
