// The line from a host's plugin to `dopt bridge` (docs/bridge.md). No method throws: with no answer, the reply is
// `{error}`, which changes nothing.
import { spawn } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'

export const NOTE = '[dopt:' // how each note that stands for text begins

const WAIT_MS = 4000
const START_WAIT_MS = 15_000 // a first start compiles Python's modules
const MARGIN_MS = 500 // for a reply that was made just in time to get here
const MISSES = 2 // in a row; then nothing waits until the bridge answers again
const STARTS = 3 // in a row with no answer; then one for each pause
const PAUSE_MS = 60_000

// Shared between the copies of this file, since `dopt run` and an install may each load one.
const shared = (globalThis[Symbol.for('dopt')] ??= { places: new Set(), levelled: new Set() })
if (process.env.DOPT_LAUNCH) {
  shared.launch = JSON.parse(process.env.DOPT_LAUNCH)
  delete process.env.DOPT_LAUNCH // an agent started from this one's shell is not part of this run
}

/** The link for one place in this process, or nothing if another copy of the plugin has it. */
export function claim(place, installed) {
  const settings = { ...installed, ...shared.launch }
  // With no settings, this host has merely inherited the config of a run from its parent.
  if (!settings.argv || shared.places.has(place)) return undefined
  shared.places.add(place)
  return new Link(place, settings)
}

class Link {
  #child
  #waiting = new Map()
  #seq = 0
  #misses = 0
  #starts = 0
  #startedAt = 0
  #closed = false

  constructor(place, { argv, home, level, attached, restore = {} }) {
    Object.assign(this, { place, argv, level, attached, restore, home: process.env.DOPT_HOME || home })
    this.hello().then(reply => reply.tools && attached && write(attached, ''))
  }

  hello() {
    return this.ask('hello')
  }

  /** The tier of `dopt run --level` goes to each session once, so that it does not undo a later choice. */
  async start(session, fields) {
    const level = fields.parent || shared.levelled.has(session) ? undefined : this.level
    const reply = await this.ask('start', session, { ...fields, level })
    if (!reply.error) shared.levelled.add(session)
    return reply
  }

  /** Sent even to a frozen bridge, which must not miss it. */
  tell(event, session, fields) {
    this.#send({ event, session, ...fields })
  }

  ask(event, session, fields) {
    if (this.#misses >= MISSES) return Promise.resolve({ error: 'dopt is not answering' })
    const waitMs = this.#child?.heard ? WAIT_MS : START_WAIT_MS
    const deadline = (Date.now() + waitMs - MARGIN_MS) / 1000
    return new Promise(resolve => {
      const timer = setTimeout(() => {
        this.#misses += this.#child?.heard ? 1 : MISSES
        resolve(this.#failed(`dopt did not answer within ${waitMs / 1000} s`))
      }, waitMs)
      this.#send({ event, session, deadline, ...fields }, reply => {
        clearTimeout(timer)
        resolve(reply)
      })
    })
  }

  /** Why a call to one of the host's tools must not run. Only one that holds a note is worth the round trip. */
  async objection(session, tool, given) {
    if (!JSON.stringify(given ?? '').includes(NOTE)) return undefined
    return (await this.ask('check', session, { tool, arguments: given })).deny
  }

  /** Run one of dopt's tools. `permit(command, cwd)` throws to refuse, and may give more fields for the call. */
  async call(session, fields, permit, signal) {
    const { error, deny, command, cwd } = await this.ask('check', session, fields)
    if (error || deny) return { text: deny ?? `${error}, so nothing was run. Use the other tools.`, is_error: true }
    // With no command to check, none may run.
    const terms = { approved: command ?? '', ...(command === undefined ? {} : await permit(command, cwd)) }
    if (signal?.aborted) return { text: 'Cancelled before it ran.', is_error: true }
    const cancel = () => this.tell('cancel', session)
    signal?.addEventListener('abort', cancel)
    const reply = await this.#patiently({ event: 'call', session, ...fields, ...terms })
    signal?.removeEventListener('abort', cancel)
    if (reply.text !== undefined) return reply
    cancel()
    return { text: `${reply.error}. The call may have run in part. Use the other tools.`, is_error: true }
  }

  close() {
    this.#closed = true
    shared.places.delete(this.place)
    this.#child?.stdin.end()
  }

  /** A command may take hours, so the wait lasts as long as the bridge shows signs of life. */
  #patiently(event) {
    return new Promise(resolve => {
      const finish = reply => {
        clearInterval(watch)
        resolve(reply)
      }
      const watch = setInterval(async () => {
        const { error } = await this.hello()
        if (error && this.#misses >= MISSES) finish({ error })
      }, WAIT_MS)
      this.#send({ ...event, deadline: (Date.now() + WAIT_MS) / 1000 }, finish)
    })
  }

  #send(event, answered = () => {}) {
    try {
      const child = this.#child ?? this.#spawn()
      if (!child) return answered({ error: 'dopt is not running' })
      const line = JSON.stringify({ ...event, seq: ++this.#seq })
      this.#waiting.set(this.#seq, answered)
      child.stdin.write(`${line}\n`)
    } catch (error) {
      answered(this.#failed(`dopt cannot be reached: ${error.message}`))
    }
  }

  #spawn() {
    if (this.#closed || (this.#starts >= STARTS && Date.now() - this.#startedAt < PAUSE_MS)) return undefined
    this.#starts += 1
    this.#startedAt = Date.now()
    // Detached, so that Ctrl-C for the host is not one for dopt. It ends when its stdin does.
    const child = (this.#child = spawn(this.argv[0], this.argv.slice(1), {
      env: { ...process.env, ...this.restore, DOPT_HOME: this.home },
      detached: process.platform !== 'win32',
      windowsHide: true,
    }))
    let said = ''
    const gone = why => {
      if (this.#child !== child) return
      this.#child = undefined
      const reply = this.#closed ? { error: why } : this.#failed(why)
      for (const answered of this.#waiting.values()) answered(reply)
      this.#waiting.clear()
      this.#misses = 0
    }
    child.on('error', error => gone(`dopt did not start: ${error.message}`))
    child.on('close', (code, signal) => gone(`dopt ended (${signal ?? code}) ${said.trim().split('\n').at(-1)}`.trim()))
    child.stdin.on('error', () => {})
    child.stderr.on('data', part => (said = `${said}${part}`.slice(-500)))
    createInterface({ input: child.stdout }).on('line', line => this.#hear(child, line))
    for (const handle of [child, child.stdin, child.stdout, child.stderr]) handle.unref?.()
    return child
  }

  #hear(child, line) {
    let reply
    try {
      reply = JSON.parse(line)
    } catch {
      return // a site's Python may print a greeting
    }
    child.heard = true
    this.#misses = this.#starts = 0
    this.#waiting.get(reply?.seq)?.(reply)
    this.#waiting.delete(reply?.seq)
  }

  /** `dopt status` shows the last line of this file. */
  #failed(error) {
    write(join(this.home, 'errors.log'), `${JSON.stringify({ at: Date.now() / 1000, message: error })}\n`)
    return { error }
  }

  /** Run a part of the adapter whose failure must not reach the agent. */
  async attempt(action) {
    try {
      return await action()
    } catch (error) {
      this.#failed(`the adapter failed: ${error?.message}`)
      return undefined
    }
  }
}

function write(path, text) {
  try {
    writeFileSync(path, text, { mode: 0o600, flag: 'a' })
  } catch {
    // There is nowhere else to say it: stderr is the host's screen.
  }
}
