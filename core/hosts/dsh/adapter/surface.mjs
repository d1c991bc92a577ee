// The part of a session's log that the model sees. A replacement is appended to the log, so a resume needs no dopt.
import { SOURCE, blocks, pieces, textOf, withTexts } from './content.mjs'

const PRUNED = 'tool result middle pruned'

export class Surface {
  ageing = false

  constructor(ctx, session) {
    this.ctx = ctx
    this.session = session
  }

  /** By piece id, the results that the host has not cut since they arrived. Of two with one id, the later counts. */
  results() {
    const found = new Map()
    for (const event of this.#events('tool/result')) {
      const { content, toolCallId: callId, isError } = this.session.deriveEventMessage(event)
      for (const { id, text } of pieces(callId, content)) {
        if (event.surfaceOp !== 'append' && text.includes(PRUNED)) found.delete(id)
        else found.set(id, { event, callId, text, isError })
      }
    }
    return found
  }

  calls() {
    const said = this.#events('assistant/message').flatMap(event => event.data.message.content)
    return new Map(said.filter(block => block.type === 'tool-call').map(call => [call.id, call]))
  }

  /** Apply a `rewrite`. Gives the fields of the `aged` event. */
  age({ results, notes: replacements = [] }) {
    const present = this.results()
    const unwritten = new Set(replacements.map(each => each.old))
    const left = new Set(Object.keys(results))
    this.ageing = true
    try {
      const events = new Set([...left].flatMap(id => present.get(id)?.event ?? []))
      for (const event of events) {
        const message = this.session.deriveEventMessage(event)
        const content = withTexts(message.toolCallId, message.content, results)
        this.#replace(event, { ...event.data, message: { ...message, content } })
        for (const { id } of pieces(message.toolCallId, message.content)) left.delete(id)
      }
      for (const { old, new: text } of replacements) {
        const ours = this.#events('user/message').filter(({ data }) => data.source.kind === SOURCE)
        const event = ours.find(({ data }) => textOf(data.content).includes(old))
        if (!event) continue
        const content = blocks(textOf(event.data.content).replace(old, () => text))
        this.#replace(event, { ...event.data, content })
        unwritten.delete(old)
      }
    } catch (error) {
      if (left.size === Object.keys(results).length)
        return { applied: false, reason: `the host refused it (${error.name})` }
    } finally {
      this.ageing = false
    }
    return { applied: true, skipped: [...left], skipped_notes: [...unwritten] }
  }

  #events(type) {
    return this.session.surface.nodes.map(seq => this.session.eventAt(seq)).filter(event => event.type === type)
  }

  /** The first event keeps the host's running token count right. */
  #replace({ seq, type }, data) {
    const shadowedTokenCount = this.ctx
      .get('tokenMeter')
      .estimateMessage(this.session.deriveEventMessage(this.session.eventAt(seq)))
    this.session.append('compaction/prune', {
      shadowedRange: { start: seq, end: seq },
      shadowedSeqs: [seq],
      shadowedTokenCount,
    })
    this.session.append(type, data, {
      surfaceOp: { op: 'replace', startSeq: seq, endSeq: seq },
      sourceEventSeqs: [seq],
    })
  }
}
