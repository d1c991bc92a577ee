// DSH measures its context by its log, so edited requests do not keep it from pruning and summarising. When it is about
// to, the shortened results are put in the log's model-facing part, the surface, as its own pruning would do.
import { editedMessages, textOf } from '../../link/formats.mjs'
import { MESSAGES } from './messages.mjs'

const PRUNED_CHARS = 8192 // the host may cut the middle out of a longer result, which must then be its own text

export class Surface {
  constructor(ctx, session) {
    this.ctx = ctx
    this.session = session
  }

  /** The messages with the results as they were before `shorten`; the very same list if none was shortened. */
  originals(messages) {
    const replaced = this.#results().filter(isOurs)
    if (!replaced.length) return messages
    const byId = new Map(replaced.map(event => [event.data.message.id, this.#original(event)]))
    return messages.map(message => byId.get(message.id) ?? message)
  }

  /** `messages` are originals, and `edits` are by the position of their items. */
  shorten(messages, edits) {
    const shown = new Map(editedMessages(MESSAGES, messages, edits).map(message => [message.id, message.content]))
    for (const event of this.#results()) {
      const message = this.session.deriveEventMessage(event)
      const content = shown.get(message.id)
      if (!content || textOf(content).length > PRUNED_CHARS) continue
      if (JSON.stringify(content) !== JSON.stringify(message.content)) this.#replace(event, message, content)
    }
  }

  #results() {
    return this.session.surface.nodes.map(seq => this.session.eventAt(seq)).filter(({ type }) => type === 'tool/result')
  }

  #original(event) {
    while (isOurs(event)) event = this.session.eventAt(event.surfaceOp.startSeq)
    return this.session.deriveEventMessage(event)
  }

  /** The first event keeps the host's running token count right. */
  #replace({ seq, type, data }, message, content) {
    const count = this.session.append('compaction/prune', {
      shadowedRange: { start: seq, end: seq },
      shadowedSeqs: [seq],
      shadowedTokenCount: this.ctx.get('tokenMeter').estimateMessage(message),
    })
    this.session.append(
      type,
      { ...data, message: { ...message, content } },
      { surfaceOp: { op: 'replace', startSeq: seq, endSeq: seq }, sourceEventSeqs: [seq, count.seq] },
    )
  }
}

// The host's pruning and dopt 0.1 name only the replaced result as their source.
const isOurs = event => event.surfaceOp !== 'append' && event.sourceEventSeqs.length === 2
