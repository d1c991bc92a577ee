// What a plugin on Node or Bun uses to talk to the engine: the link, with the settings of an install or of `dopt run`.
import { writeFile } from 'node:fs'
import { Link, MARKER } from './link.mjs'
import { NodeTransport } from './node_transport.mjs'

// Shared between the copies of this file, since `dopt run` and an install may each load one.
globalThis[Symbol.for('dopt')] ??= { places: new Set(), levelled: new Set() }
const shared = globalThis[Symbol.for('dopt')]
if (process.env.DOPT_LAUNCH) {
  shared.launch = JSON.parse(process.env.DOPT_LAUNCH)
  delete process.env.DOPT_LAUNCH // an agent started from this one's shell is not part of this run
}

/** The client for one place in this process, or nothing if another copy of the plugin already serves that place. */
export function connect(place, installed) {
  const settings = { ...installed, ...shared.launch }
  // With no settings, this host has merely inherited the config of a run from its parent.
  if (!settings.argv || shared.places.has(place)) return undefined
  shared.places.add(place)
  return new Client(place, settings)
}

export class Client {
  #link = new Link()
  #transport
  #place
  #level

  constructor(place, { argv, home, level, attached, restore = {} }) {
    this.#transport = new NodeTransport(argv, process.env.DOPT_HOME || home, restore)
    this.#place = place
    this.#level = level
    this.restore = restore // the user's own values of the variables that `dopt run` changed
    this.hello = this.ask('hello')
    this.hello.then(reply => reply.tools && attached && writeFile(attached, '', () => {}))
  }

  /** The tier of `dopt run --level` goes to each session once, so that it does not undo a later choice. */
  async start(session, fields) {
    const level = fields.parent || shared.levelled.has(session) ? undefined : this.#level
    const reply = await this.ask('start', session, { ...fields, level })
    if (!reply.error) shared.levelled.add(session)
    return reply
  }

  /** @type {import('dopt-wire').Send<void>} */
  tell = (event, session, fields) => this.#link.tell(this.#transport, /** @type {any} */ ({ event, session, ...fields }))

  /** @type {import('dopt-wire').Send<Promise<import('dopt-wire').Reply>>} */
  ask = (event, session, fields) => this.#link.ask(this.#transport, /** @type {any} */ ({ event, session, ...fields }))

  /** The engine as one session has it. Until `isStarted()` nothing is sent, and each reply is an error. */
  engineOf(session, isStarted) {
    const tell = (event, fields) => void (isStarted() && this.tell(event, session, fields))
    let catalogued = ''
    return {
      tell,
      /** @returns {Promise<import('dopt-wire').Reply>} */
      ask: async (event, fields) => (isStarted() ? this.ask(event, session, fields) : { error: 'dopt has not started' }),
      /** Takes the host's tools as `[name, definition]`, and passes their sizes on if the names have changed. */
      catalogue(tools) {
        const names = tools.map(([name]) => name).join()
        if (!isStarted() || names === catalogued) return
        catalogued = names
        tell('catalogue', { tools: tools.map(([name, tool]) => ({ name, chars: JSON.stringify(tool).length })) })
      },
    }
  }

  /** Why a call to one of the host's tools must not run. Only one that holds a marker is worth the round trip. */
  async denial(session, tool, given) {
    if (!JSON.stringify(given ?? '').includes(MARKER)) return undefined
    return (await this.ask('check', session, { tool, arguments: given })).deny
  }

  /**
   * Run one of dopt's tools. The host's rules are in `permit`, whose two methods throw to refuse:
   * `command(command, cwd)`, which may give more fields for the call, and `write(path)`.
   */
  async call(session, fields, permit, signal) {
    const { error, deny, command, cwd, writes } = await this.ask('check', session, fields)
    if (error || deny) return { text: deny ?? `${error}, so nothing was run. Use the other tools.`, is_error: true }
    if (writes) await permit.write(writes)
    // With no command to check, none may run.
    const terms = { approved: command ?? '', ...(command === undefined ? {} : await permit.command(command, cwd)) }
    if (signal?.aborted) return { text: 'Cancelled before it ran.', is_error: true }
    const cancel = () => this.tell('cancel', session)
    signal?.addEventListener('abort', cancel)
    const reply = await this.ask('call', session, { ...fields, ...terms })
    signal?.removeEventListener('abort', cancel)
    if (reply.text !== undefined) return reply
    cancel()
    return { text: `${reply.error}. The call may have run in part. Use the other tools.`, is_error: true }
  }

  close() {
    shared.places.delete(this.#place)
    this.#transport.end(this.#link.close())
  }

  /** Run a part of the adapter whose failure must not reach the agent. */
  async attempt(action) {
    try {
      return await action()
    } catch (error) {
      await this.#transport.log(`the adapter failed: ${error instanceof Error ? error.name : typeof error}`, error)
      return undefined
    }
  }
}
