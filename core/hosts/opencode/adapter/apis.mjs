// The providers' APIs whose requests dopt edits as they leave. Each is a format (link/formats.mjs), and also says
// where a body has its history and its system prompt, how it lists a tool, and where its stream has tool calls. No I/O.
import { blocksOf, injectedTexts, parsed, resultOf, textOf, withText } from '../../link/formats.mjs'

const SIGNATURE_CHARS = 200 // of its end: enough to tell two apart
const CHAT_REASONING = ['reasoning_content', 'reasoning', 'reasoning_details', 'reasoning_text', 'reasoning_opaque']

const isSystem = ({ role }) => role === 'system' || role === 'developer'
const systemTexts = messages => messages.filter(isSystem).flatMap(({ content }) => blocksOf(content).map(textIn))
const textIn = block => block.text ?? 'an attachment'
const spoken = (role, content) =>
  blocksOf(content || undefined).map(block => ({ kind: role === 'user' ? 'input' : 'answer', text: textIn(block) }))
const reasoning = (text, signature) => ({
  kind: 'reasoning',
  text: `${text?.length} ${(signature || text || '').slice(-SIGNATURE_CHARS)}`,
})

const MESSAGES = {
  path: /\/messages$|:(streamRawPredict|rawPredict)$/,
  isAnthropic: true,
  history: 'messages',
  system: body => blocksOf(body.system).map(textIn),
  tool: definition => definition,

  callPieces({ index: key, content_block: block, delta }) {
    if (block?.type === 'tool_use') return [{ key, holder: block }]
    return delta?.type === 'input_json_delta' ? [{ key, holder: delta, field: 'partial_json' }] : []
  },

  items: ({ role, content }) =>
    blocksOf(content).flatMap(block => {
      const { type } = block
      if (type === 'tool_use') return { kind: 'call', call_id: block.id, tool: block.name, arguments: block.input }
      if (type === 'tool_result') return { kind: 'result', call_id: block.tool_use_id, ...resultOf(block.content) }
      if (type.endsWith('thinking')) return reasoning(block.thinking, block.signature ?? block.data)
      return role === 'system' ? { kind: 'system', text: textIn(block) } : spoken(role, [block])
    }),

  edited(message, edits) {
    const content = blocksOf(message.content).flatMap(({ cache_control: hostsMark, ...block }, at) => {
      const { drop, text, tool, arguments: input, mark = hostsMark } = edits[at]
      if (drop) return []
      if (tool) block.name = tool
      if (input !== undefined) block.input = input
      if (text !== undefined) block.content = withText(block.content, text)
      const blocks = [block, ...injectedTexts([edits[at]]).flatMap(blocksOf)]
      if (mark) blocks.at(-1).cache_control = mark // so that what is injected is cached with the rest
      return blocks
    })
    return content.length ? [{ ...message, content }] : []
  },
}

const CHAT = {
  path: /\/chat\/completions$/,
  history: 'messages',
  system: body => systemTexts(body.messages),
  tool: ({ input_schema: parameters, ...rest }) => ({ type: 'function', function: { ...rest, parameters } }),

  callPieces: ({ choices }) =>
    (choices?.[0]?.delta?.tool_calls ?? []).flatMap(({ index: key, id, function: holder }) =>
      holder ? { key, id, holder, field: 'arguments' } : [],
    ),

  items(message) {
    const { role, content, tool_calls: calls = [] } = message
    if (isSystem(message)) return []
    if (role === 'tool') return [{ kind: 'result', call_id: message.tool_call_id, ...resultOf(content) }]
    const thought = CHAT_REASONING.flatMap(field => (message[field]?.length ? JSON.stringify(message[field]) : []))
    return [
      ...(thought.length ? [reasoning(thought.join(), `${thought.join()} ${calls[0]?.id}`)] : []),
      ...spoken(role, content),
      ...calls.map(({ id, function: call }) => ({
        kind: 'call',
        call_id: id,
        tool: call.name,
        arguments: parsed(call.arguments),
      })),
    ]
  },

  edited(message, edits) {
    const changed = { ...message }
    if (edits[0].drop) for (const field of CHAT_REASONING) delete changed[field]
    if (edits[0].text !== undefined) changed.content = withText(message.content, edits[0].text)
    changed.tool_calls &&= message.tool_calls.map((call, at, all) => ({
      ...call,
      function: editedCall(call.function, edits.at(at - all.length)),
    }))
    const isEmpty = edits[0].drop && edits.length === 1
    const injected = injectedTexts(edits).map(content => ({ role: 'user', content }))
    const messages = isEmpty ? injected : [changed, ...injected]
    const mark = edits.find(edit => edit.mark)?.mark
    return mark ? messages.with(-1, marked(messages.at(-1), mark)) : messages
  },
}

/** OpenRouter takes a result's mark on its message, and any other on a block. */
function marked(message, mark) {
  if (message.role === 'tool') return { ...message, cache_control: mark }
  const blocks = blocksOf(message.content)
  return { ...message, content: blocks.with(-1, { ...blocks.at(-1), cache_control: mark }) }
}

const RESPONSES = {
  path: /\/responses$/,
  history: 'input',
  system: body => [body.instructions ?? '', ...systemTexts(body.input)],
  tool: ({ input_schema: parameters, ...rest }) => ({ type: 'function', ...rest, parameters, strict: false }),

  callPieces(event) {
    const { type, item, output_index: key } = event
    if (item?.type === 'function_call') return [{ key, holder: item, field: 'arguments', isWhole: true }]
    if (type === 'response.function_call_arguments.delta') return [{ key, holder: event, field: 'delta' }]
    const isDone = type === 'response.function_call_arguments.done'
    return isDone ? [{ key, holder: event, field: 'arguments', isWhole: true }] : []
  },

  items(item) {
    const { type, role, call_id } = item
    if (isSystem(item)) return []
    if (role) return spoken(role, item.content)
    if (type === 'function_call') return [{ kind: 'call', call_id, tool: item.name, arguments: parsed(item.arguments) }]
    if (type === 'function_call_output') return [{ kind: 'result', call_id, ...resultOf(item.output) }]
    if (type === 'reasoning') return [reasoning(textOf(item.summary), item.encrypted_content ?? item.id)]
    return [{ kind: type.endsWith('_output') ? 'input' : 'answer', text: JSON.stringify(item) }]
  },

  edited(item, edits) {
    const [{ drop, text }] = edits
    const changed = text === undefined ? editedCall(item, edits[0]) : { ...item, output: withText(item.output, text) }
    const injected = injectedTexts(edits).map(text => ({ role: 'user', content: [{ type: 'input_text', text }] }))
    return drop ? injected : [changed, ...injected]
  },
}

function editedCall(call, { tool: name = call.name, arguments: given = undefined }) {
  return given === undefined ? call : { ...call, name, arguments: JSON.stringify(given) }
}

/** The API that a request's address belongs to, if it is one of these. */
export const apiAt = url => [MESSAGES, CHAT, RESPONSES].find(api => api.path.test(new URL(url).pathname))

export const toolName = tool => (tool.function ?? tool).name
