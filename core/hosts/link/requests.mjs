// One agent's outgoing requests, for an adapter that edits them. It sends the engine only what is new in each, keeps
// the edits for when the engine does not answer, and tries other forms of a request that the provider refuses.

const REFUSED = [400, 422] // the answers that an edit may have caused

/**
 * @typedef {import('dopt-wire').Item} Item
 * @typedef {{ ask(event: string, fields: object): Promise<any>, tell(event: string, fields: object): void }} Engine
 * @typedef {object} Form How one request goes out.
 * @property {string} id
 * @property {Record<string, import('dopt-wire').ItemEdit>} edits By the item's position.
 * @property {import('dopt-wire').ToolList} toolList
 * @property {import('dopt-wire').Reply['mark_positions']} [marks] Absent: the host's own alone.
 * @property {{ items: Item[], edits: Form['edits'], toolList: Form['toolList'] }} [earlier] Its items, with the edits
 *   that they had in the request before it.
 */

export class Requests {
  #run = Math.random().toString(36).slice(2)
  #count = 0
  /** @type {Form & { items: Item[], isStored: boolean }} `isStored`: the engine has it in this very form. */
  #last = { id: '', items: [], edits: {}, toolList: {}, isStored: false }

  /**
   * Never rejects. `fields` are those of the `request` event.
   * @param {Engine} engine
   * @param {Item[]} items
   * @returns {Promise<Form>}
   */
  async formOf(engine, items, fields) {
    const last = this.#last
    const id = `${this.#run}-${++this.#count}`
    const sent = sameStart(items, last.items)
    const askFrom = base => engine.ask('request', { ...fields, id, follows: last.id, base, sent, items: items.slice(base) })

    let base = last.isStored ? sent : 0
    let reply = await askFrom(base)
    if (reply.resend) reply = await askFrom((base = 0))
    // An engine that was too slow may yet store edits that this request does not have.
    if (!reply.edits && !fields.side) engine.tell('resent', { id })

    const edits = { ...before(reply.edits ? base : sent, last.edits), ...reply.edits }
    const marks = reply.mark_positions ?? (last.marks?.after.every(at => at < sent) ? last.marks : undefined)
    const form = { id, edits, toolList: reply.tool_list ?? last.toolList, marks }
    if (!fields.side) this.#last = { ...form, items, isStored: Boolean(reply.edits) && !reply.error }
    return { ...form, earlier: { items, edits: before(sent, last.edits), toolList: last.toolList } }
  }

  /**
   * Send a request, and give the answer that the host should see: that to the first form which is not refused. If all
   * are, the edits were not the cause, and it is the first refusal.
   * @template {{ status: number }} Answer
   * @param {Engine} engine
   * @param {Form} form
   * @param {(form: Form) => Promise<Answer>} sendAs
   */
  async send(engine, form, sendAs) {
    const answering = sendAs(form)
    if (form.id === this.#last.id) engine.tell('sent', {})
    const answer = await answering
    if (!REFUSED.includes(answer.status)) return answer
    const { fallbacks = ownFallbacks(form) } = await engine.ask('refused', { id: form.id })
    for (const { name, edits, tool_list: toolList, has_marks: hasMarks } of fallbacks) {
      const marks = hasMarks ? form.marks : undefined
      const other = await sendAs({ id: form.id, edits, toolList, marks })
      if (other.status < 300 && form.id === this.#last.id) {
        Object.assign(this.#last, { edits, toolList, marks, isStored: false })
        engine.tell('resent', { id: form.id, form: name, was_refused: true })
      }
      if (!REFUSED.includes(other.status)) return other
    }
    return answer
  }
}

/** For a request that the engine cannot speak for: it is down, has restarted since, or the request is a side one. */
function ownFallbacks({ edits, toolList, marks = undefined, earlier = undefined }) {
  if (!earlier || !(Object.keys(edits).length || toolList.hide?.length || marks?.after.length)) return []
  const dropped = earlier.items.flatMap(({ kind }, at) => (kind === 'reasoning' ? [[at, { drop: true }]] : []))
  const forms = [
    { name: 'previous', edits: earlier.edits, tool_list: earlier.toolList },
    { name: 'unedited', edits: {}, tool_list: {} },
  ]
  // Some providers sign reasoning together with the edits that were there when it was made.
  return dropped.length ? [...forms, { name: 'unedited', edits: Object.fromEntries(dropped), tool_list: {} }] : forms
}

/** How many items two requests begin with in common. What is only known about an item while it is new is left out. */
function sameStart(items, earlier) {
  const differs = items.findIndex((item, at) => {
    const other = earlier[at]
    if (item.kind !== other?.kind || item.call_id !== other.call_id || item.text !== other.text) return true
    return item.kind === 'call' && !isEqual(item.arguments, other.arguments)
  })
  return differs < 0 ? items.length : differs
}

function isEqual(one, other) {
  if (one === other) return true
  if (!one || !other || typeof one !== 'object' || typeof other !== 'object') return false
  const names = Object.keys(one)
  return names.length === Object.keys(other).length && names.every(name => isEqual(one[name], other[name]))
}

const before = (position, edits) => Object.fromEntries(Object.entries(edits).filter(([at]) => Number(at) < position))
