// One request to a provider, and the forms in which it can go out. No I/O.
import { editedMessages, isSameList, itemsOf, stays } from '../../link/formats.mjs'
import { toolName } from './apis.mjs'

export const SYSTEM_ITEM = { kind: 'system', text: 'the system prompt' } // its text goes to the engine apart

export class Body {
  #api
  #json
  #body
  #ours

  /** `ours`: the names of dopt's tools. */
  constructor(api, json, ours) {
    this.#api = api
    this.#json = json
    this.#body = JSON.parse(json)
    this.#ours = ours
    this.items = [SYSTEM_ITEM, ...itemsOf(api, this.#body[api.history])]
    // Other plugins and logins add short ones beside the host's own.
    this.system = api.system(this.#body).reduce((longest, each) => (each.length > longest.length ? each : longest), '')
    this.thinksByTurn = this.#body.thinking?.type === 'enabled' && api.isAnthropic
  }

  /** The host's tools, as `[name, definition]`. */
  get catalogue() {
    const named = (this.#body.tools ?? []).map(tool => [toolName(tool), tool])
    return named.filter(([name]) => name && !this.#ours.includes(name))
  }

  /** The JSON to send, which is the host's own if the form changes nothing. */
  inForm({ edits, toolList }) {
    const [api, body] = [this.#api, this.#body]
    const history = editedMessages(api, body[api.history], edits, 1)
    const tools = body.tools?.filter(tool => stays(toolName(tool), this.#ours.includes(toolName(tool)), toolList))
    const isSame = history === body[api.history] && isSameList(tools ?? [], body.tools ?? [])
    const listed = tools?.length === 0 ? { tools: undefined, tool_choice: undefined } : { tools }
    const json = isSame ? this.#json : JSON.stringify({ ...body, [api.history]: history, ...listed })
    const system = edits[0]?.text
    return system ? json.replace(JSON.stringify(this.system), () => JSON.stringify(system)) : json
  }
}
