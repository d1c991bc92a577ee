// The link from any adapter to its sidecar, `dopt bridge` (docs/bridge.md), and the one policy for a sidecar that is
// slow or dead. It uses nothing of Node, which a Claude Code mod does not have: a transport does the I/O.

export const MARKER = '[dopt:' // how each marker begins

const LIMITS = {
  waitMs: 4000,
  startWaitMs: 15_000, // a first start compiles Python's modules
  marginMs: 500, // for a reply that was made just in time to get here
  silentWaits: 3, // in a row, before a running call is given up
  starts: 3, // in a row with no answer; then one for each pause
  pauseMs: 60_000,
}

/**
 * @typedef {import('dopt-wire').Event} Event
 * @typedef {import('dopt-wire').Reply} Reply
 * @typedef {{ text(text: string): void, exit(reason: string): void }} Output Takes a child's stdout, and its end.
 * @typedef {object} Transport Given anew with each event, since a mod may act only through its current hook.
 * @property {(output: Output) => any} open Starts a sidecar, and gives a handle. A failure goes to `output.exit`.
 * @property {(handle: any, text: string) => void} write
 * @property {(handle: any) => Promise<boolean>} [read] Where output must be fetched: gets one piece, if it still can.
 * @property {(message: string) => void} log
 */

/** No method throws. With no answer the reply is `{error}`, which like any absent field means no change. */
export class Link {
  trouble = '' // why the agent is going on without dopt
  #limits
  #child
  #seq = 0
  #starts = 0
  #startedAt = 0
  #isClosed = false

  constructor(limits = {}) {
    this.#limits = { ...LIMITS, ...limits }
  }

  get isOpen() {
    return Boolean(this.#child)
  }

  /**
   * After one missed answer nothing waits until the sidecar has caught up. It is still told of each event, as late.
   * @param {Transport} transport
   * @param {Event} event
   * @returns {Promise<Reply>}
   */
  async ask(transport, event) {
    const request = this.#request(transport, event, true)
    while (transport.read && !request.isSettled) {
      const hasRead = await Promise.race([transport.read(request.child.handle), request.reply])
      if (!hasRead) request.settle({ error: 'the host stopped waiting for dopt' })
    }
    return request.reply
  }

  /**
   * Send an event whose reply is not needed. It has no deadline.
   * @param {Transport} transport
   * @param {Event} event
   */
  tell(transport, event) {
    this.#request(transport, event, false)
  }

  /** Start no more sidecars. Gives the handle of the running one, if any. */
  close() {
    this.#isClosed = true
    return this.#child?.handle
  }

  #request(transport, event, isAwaited) {
    /** @type {any} */
    const request = { transport, event, isAwaited, mayResend: event.event !== 'call' } // a call may have run in part
    request.reply = new Promise(resolve => {
      request.settle = reply => {
        clearTimeout(request.timer)
        request.child?.waiting.delete(request.seq)
        request.isSettled = true
        resolve(reply)
      }
    })
    this.#send(request)
    return request
  }

  #send(request) {
    const { transport, event, isAwaited } = request
    const child = this.#child ?? this.#start(transport)
    if (!child) return request.settle({ error: this.trouble || 'dopt is not running' })
    const { waitMs, startWaitMs, marginMs } = this.#limits
    const usualMs = child.hasAnswered ? waitMs : startWaitMs
    const allowedMs = child.overdue ? 0 : usualMs
    const deadline = isAwaited ? (Date.now() + allowedMs - marginMs) / 1000 : undefined
    Object.assign(request, { child, seq: ++this.#seq })
    child.waiting.set(request.seq, request)
    try {
      transport.write(child.handle, `${JSON.stringify({ deadline, ...event, seq: request.seq })}\n`)
    } catch (error) {
      return request.settle({ error: this.#fail(transport, `an event could not be sent to dopt: ${error.name}`) })
    }
    if (isAwaited && child.overdue) request.settle({ error: this.trouble })
    else if (isAwaited && event.event === 'call') this.#watch(request)
    else if (isAwaited) request.timer = setTimeout(() => this.#miss(request, allowedMs), allowedMs)
    if (request.isSettled || !isAwaited) this.#drain(transport, child)
  }

  #miss(request, waitedMs) {
    request.child.overdue ||= request.seq
    request.settle({ error: this.#fail(request.transport, `dopt did not answer within ${waitedMs / 1000} s`) })
    this.#drain(request.transport, request.child)
  }

  /** A command may take hours, so the wait for a call lasts as long as the sidecar answers other events. */
  #watch(request, silentWaits = 0) {
    if (silentWaits === this.#limits.silentWaits) return request.settle({ error: this.trouble })
    request.timer = setTimeout(() => {
      if (!request.child.overdue) this.ask(request.transport, { event: 'hello' })
      this.#watch(request, request.child.overdue ? silentWaits + 1 : 0)
    }, this.#limits.waitMs)
  }

  #start(transport) {
    const isPaused = this.#starts >= this.#limits.starts && Date.now() - this.#startedAt < this.#limits.pauseMs
    if (this.#isClosed || isPaused) return undefined
    this.#starts += 1
    this.#startedAt = Date.now()
    /** @type {any} */
    const child = { waiting: new Map(), unfinished: [], overdue: 0 }
    child.handle = transport.open({
      text: text => this.#receive(child, text),
      exit: reason => this.#lose(child, reason, transport),
    })
    this.#child = child
    return child
  }

  /** Fetch the replies that nobody waits for, to learn when the sidecar has caught up or died. */
  async #drain(transport, child) {
    if (!transport.read || child.isDraining) return
    child.isDraining = true
    while (this.#child === child && (child.overdue || child.waiting.size)) {
      if (!(await transport.read(child.handle))) break
    }
    child.isDraining = false
  }

  #receive(child, text) {
    const ends = text.split('\n')
    const rest = ends.pop()
    for (const end of ends) {
      const reply = parsed(child.unfinished.splice(0).join('') + end)
      if (!reply?.seq) continue // printed by something that Python ran at its start
      child.hasAnswered = true
      this.#starts = 0
      if (reply.seq >= child.overdue) child.overdue = 0
      if (!child.overdue) this.trouble = ''
      child.waiting.get(reply.seq)?.settle(reply)
    }
    child.unfinished.push(rest)
  }

  /** What it left unanswered goes, once, to a new sidecar, which takes each session up from the store. */
  #lose(child, reason, opener) {
    if (this.#child !== child) return
    this.#child = undefined
    const requests = [...child.waiting.values()]
    const error = this.#isClosed ? reason : this.#fail(requests.at(-1)?.transport ?? opener, reason)
    for (const request of requests) {
      if (child.hasAnswered && request.mayResend) {
        request.mayResend = false
        clearTimeout(request.timer)
        this.#send(request)
      } else request.settle({ error })
    }
  }

  #fail(transport, message) {
    this.trouble = message
    transport.log(message)
    return message
  }
}

function parsed(line) {
  try {
    return JSON.parse(line)
  } catch {
    return undefined
  }
}
