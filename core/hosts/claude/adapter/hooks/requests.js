// Edits each request to the model as it leaves. What the host stores, shows and restores stays as it was.
import { lifetimeOf } from '../../../link/marks.mjs'
import { logFailure } from './bridge.js'
import { headParts, sectionsIn } from './head.js'
import { parseBody, writeBody } from './json.js'
import { engineOf, findLoop, loopOf, setCannotEdit, tell } from './loops.js'
import { hostsMark } from './marks.js'
import { brings, edited, isBesideConversation, itemsOf, summaryIn } from './messages.js'
import { asKeepAlive } from './warm.js'

// Anthropic's API, then Vertex's and Bedrock's forms of it.
const TO_MODEL = /\/v1\/messages(\?|$)|:(streamRawPredict|rawPredict)(\?|$)|\/invoke(-with-response-stream)?(\?|$)/

export function registerRequests(on) {
  on('http.fetch', async ($, e, next) => {
    if (next.origin.plugin !== 'engine' || !TO_MODEL.test(e.url) || typeof e.init?.body !== 'string') return next(e)
    const keepAlive = asKeepAlive(e.init.body)
    if (keepAlive) return next({ ...e, init: { ...e.init, body: keepAlive } })
    const request = await formed($, e).catch(error => logFailure($, error))
    if (!request) return next(e)
    const { loop, body, form, side } = request
    const sent = await loop.requests.send(engineOf($, loop), form, async each => {
      const changed = edited(body, each)
      if (!side) loop.lastSent = changed ?? body
      const answer = await next(changed ? { ...e, init: { ...e.init, body: writeBody(changed) } } : e)
      return { status: answer.value?.status, answer }
    })
    return sent.answer
  })
}

async function formed($, { init }) {
  const header = name => Object.entries(init.headers ?? {}).find(([each]) => each.toLowerCase() === name)?.[1]
  const agentId = header('x-claude-code-agent-id')
  const loop = (await findLoop($, agentId)) ?? loopOf() // a loop that the host runs for itself continues the main conversation
  if (loop.step) loop.step.isSeen = true
  if (loop.cannotEdit === 'guarded') await setCannotEdit($, undefined) // it is not hidden after all
  if (header('x-amz-date')) await setCannotEdit($, 'signed')
  const body = parseBody(init.body, loop.messages)
  // The usage that a mod is given does not say whether it was fast mode's.
  if (loop.step && loop.agentId === agentId) loop.step.isFast ||= body.speed === 'fast'
  if (loop.cannotEdit) return undefined
  if (body.thread) return setCannotEdit($, 'threaded')

  const side = !loop.step || loop.agentId !== agentId || isBesideConversation(body)
  if (side && !body.messages.some(message => message.role === 'assistant')) return undefined // it shares nothing
  if (!side) loop.messages = body.messages
  const items = itemsOf(body)
  if (!side && agentId) for (const tool of body.tools) loop.offered.add(tool.name)
  if (!side) describeNew(loop, items, body.tools)
  const model = body.model ?? loop.step?.model
  if (!side && !loop.isCommandTurn) loop.ownModel = model // a typed skill may bring another, for its one turn
  const form = await loop.requests.formOf(engineOf($, loop), items, {
    side,
    model,
    temporary_model: model !== (loop.ownModel ?? model),
    summary: summaryIn(items),
    thinks_by_turn: body.thinking?.type === 'enabled',
    cache_life_s: lifetimeOf(hostsMark(body)),
  })
  if (!side) reportCatalogue($, loop, body.tools)
  return { loop, body, form, side }
}

// A prompt counts as the user's only once it shows in a request: a hook may have blocked it.
function describeNew(loop, items, tools) {
  const lastAnswer = items.findLastIndex(item => ['answer', 'call', 'reasoning'].includes(item.kind))
  for (const item of items.slice(lastAnswer + 1).reverse()) {
    const prompts = loop.typed.filter(prompt => brings(item, prompt))
    loop.typed = loop.typed.filter(prompt => !prompts.includes(prompt))
    item.said = prompts.join('\n')
    if (item.kind !== 'result') item.sections = sectionsIn(item.text, tools)
    const own = loop.ownReplies.get(item.call_id)
    item.ran = own?.ran
    if (own?.preview && item.text.startsWith(own.preview)) item.whole = own.text + item.text.slice(own.preview.length)
  }
}

// Off the request's path. A tool that was to wait, and that the host has listed after all, counts as loaded.
async function reportCatalogue($, loop, tools) {
  const listed = tools.filter(tool => !tool.defer_loading)
  const names = listed.map(tool => tool.name)
  if (loop.agentId || names.join() === loop.catalogued) return
  loop.catalogued = names.join()
  const sizes = listed.map(tool => ({ name: tool.name, chars: JSON.stringify(tool).length }))
  await tell($, loop, 'defer', { loaded: names })
  await tell($, loop, 'catalogue', { tools: sizes, head: await headParts($).catch(() => ({})) })
}
