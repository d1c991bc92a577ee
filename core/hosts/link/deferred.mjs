// Mode `defer` for a host with no tool search. The host keeps every tool and sees each real call, so its rules, hooks
// and screen apply. Only the request differs: in place of the tools that wait it has one tool that describes them and
// one that calls them, and so its list of tools never changes. No I/O.
import { parsed } from './formats.mjs'

const USE = 'use_tool'

export const LOAD = {
  name: 'load_tools',
  description: `Get the descriptions and parameters of more tools, then call them with ${USE}.`,
  input_schema: {
    type: 'object',
    properties: { names: { type: 'array', items: { type: 'string' } } },
    required: ['names'],
  },
}

const USE_DEFINITION = {
  name: USE,
  description: `Call a tool that ${LOAD.name} has described.`,
  input_schema: {
    type: 'object',
    properties: { name: { type: 'string' }, input: { type: 'object', additionalProperties: true } },
    required: ['name', 'input'],
  },
}

/** One agent's tools that wait. */
export class DeferredTools {
  #names = [] // as the engine has decided
  #decidedFor = ''
  #definitions = new Map() // of those that the last request named

  /**
   * Ask the engine about the tools that are new to it, and `askForm()` about the request, whose form this gives. A first
   * request counts on the decision. One with a history may turn out to be a fork's, whose source has decided already.
   * `tools` are the host's, as `[name, definition]`.
   */
  async decideAround(engine, tools, isMcp, hasHistory, askForm) {
    if (!hasHistory) await this.#decide(engine, tools, isMcp, false)
    const form = await askForm()
    if (hasHistory) await this.#decide(engine, tools, isMcp, true)
    return form
  }

  async #decide(engine, tools, isMcp, hasHistory) {
    const names = tools.map(([name]) => name).join()
    if (names === this.#decidedFor) return
    const sizes = tools.map(([name, tool]) => ({ name, chars: JSON.stringify(tool).length, mcp: isMcp(name) }))
    const { defer } = await engine.ask('defer', { tools: sizes, already_sent: hasHistory })
    if (!defer) return
    this.#names = defer
    this.#decidedFor = names
  }

  /** The names of those that wait in one form of a request. An empty list of tools stands for the host's own. */
  waiting(tools, { own = undefined, hide = [] }) {
    const named = own ? tools.filter(([name]) => this.#names.includes(name) && !hide.includes(name)) : []
    this.#definitions = new Map(named)
    return [...this.#definitions.keys()]
  }

  /** The reply to a call of `load_tools`. */
  load(engine, { names }) {
    const asked = [...new Set([names ?? []].flat().map(String))]
    const known = asked.filter(name => this.#definitions.has(name))
    const unknown = asked.filter(name => !known.includes(name))
    if (!asked.length) throw new Error(`Give \`names\`, from the list in the description of ${LOAD.name}.`)
    engine.tell('defer', { loaded: known })
    const described = known.map(name => JSON.stringify(this.#definitions.get(name)))
    return [...described, ...unknown.map(name => `${name} is not among the tools that ${LOAD.name} lists.`)].join('\n')
  }
}

/** The two tools that go out in place of those that wait. */
export function standIns(waiting) {
  if (!waiting.length) return []
  return [{ ...LOAD, description: `${LOAD.description} They are: ${waiting.join(' ')}` }, USE_DEFINITION]
}

/** The edits, and with them those that show each earlier call of a waiting tool as the model made it. */
export function withWrappedCalls(edits, items, waiting) {
  const all = { ...edits }
  items.forEach(({ kind, tool: name, arguments: given }, at) => {
    if (kind !== 'call' || !waiting.includes(name)) return
    all[at] = { ...all[at], tool: USE, arguments: { name, input: all[at]?.arguments ?? given } }
  })
  return all
}

/**
 * @typedef {object} CallPiece A part of a streamed event that belongs to a tool call.
 * @property {unknown} key The same for all pieces of one call.
 * @property {string} [id] The call's, where the piece has it: some providers use one key for several calls.
 * @property {any} holder The object with the call's `name`, or some of its arguments, or both.
 * @property {string} [field] Where it has arguments.
 * @property {boolean} [isWhole] Those are all of them, not the next part.
 */

/** Turns each streamed call of `use_tool` into the call that it stands for. That is known only at the call's end. */
export class Unwrapper {
  #held = []

  /** @param {(event: any) => CallPiece[]} piecesOf */
  constructor(piecesOf, waiting) {
    this.piecesOf = piecesOf
    this.waiting = waiting
  }

  /** Gives whether the event is held back, as all are from the first such call on. */
  holds(event) {
    const isHeld = this.#held.length > 0 || this.piecesOf(event).some(piece => piece.holder.name === USE)
    if (isHeld) this.#held.push(structuredClone(event))
    return isHeld
  }

  /** At the end of the stream: the events that were held back. */
  release() {
    const [calls, open] = [[], new Map()]
    for (const piece of this.#held.flatMap(event => this.piecesOf(event))) {
      const call = open.get(piece.key)
      if (call && (!piece.id || piece.id === call[0].id)) call.push(piece)
      else calls.push(open.set(piece.key, [piece]).get(piece.key))
    }
    for (const call of calls) if (call.some(piece => piece.holder.name === USE)) this.#unwrap(call)
    return this.#held.splice(0)
  }

  /** A call that names no waiting tool stays, and the host answers it as one of an unknown tool. */
  #unwrap(pieces) {
    const filled = pieces.filter(({ holder, field }) => holder[field])
    const [parts, wholes] = [filled.filter(piece => !piece.isWhole), filled.filter(piece => piece.isWhole)]
    const given = (wholes.length ? wholes.slice(-1) : parts).map(({ holder, field }) => holder[field]).join('')
    const { name, input = {} } = parsed(given) ?? {}
    if (!this.waiting.includes(name)) return
    const json = typeof input === 'string' ? input : JSON.stringify(input) // some models send an object as its JSON
    for (const { holder } of pieces) if (holder.name) holder.name = name
    for (const piece of filled) piece.holder[piece.field] = piece.isWhole || piece === parts[0] ? json : ''
  }
}
