// One request to a provider, and the forms in which it can go out. No I/O.
import { LOAD, standIns, withWrappedCalls } from '../../link/deferred.mjs'
import { editedMessages, isSameList, itemsOf, stays } from '../../link/formats.mjs'
import { hostsMark } from '../../link/marks.mjs'
import { toolName } from './apis.mjs'
import { jsonWithRoom, withMarks } from './marks.mjs'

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
    this.mark = hostsMark(this.#body)
    this.canLoad = Boolean(this.#body.tools?.some(tool => toolName(tool) === LOAD.name)) // the agent's rules allow it
  }

  /** The host's tools, as `[name, definition]`. */
  get catalogue() {
    const named = (this.#body.tools ?? []).map(tool => [toolName(tool), tool])
    return named.filter(([name]) => name && !this.#ours.includes(name))
  }

  /** The JSON to send, which is the host's own if the form changes nothing. `waiting`: the tools that are deferred. */
  inForm({ edits, toolList, marks }, waiting) {
    const [api, body] = [this.#api, this.#body]
    const mark = this.mark && marks?.after.length ? { ...this.mark } : undefined
    const all = withMarks(withWrappedCalls(edits, this.items, waiting), mark ? marks.after : [], mark)
    const history = editedMessages(api, body[api.history], all, 1)
    const isListed = name => !waiting.includes(name) && stays(name, this.#ours.includes(name), toolList)
    const tools = [...(body.tools ?? []).filter(tool => isListed(toolName(tool))), ...standIns(waiting).map(api.tool)]
    let json = this.#json
    if (history !== body[api.history] || !isSameList(tools, body.tools ?? [])) {
      const listed = tools.length ? { tools } : { tools: undefined, tool_choice: undefined }
      const changed = { ...body, [api.history]: history, ...listed }
      json = mark ? jsonWithRoom(changed, mark) : JSON.stringify(changed)
    }
    const system = edits[0]?.text
    return system ? json.replace(JSON.stringify(this.system), () => JSON.stringify(system)) : json
  }
}
