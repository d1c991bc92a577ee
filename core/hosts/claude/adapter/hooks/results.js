// Each result, just before the host stores it.
import { asked, loopOf, tell } from './loops.js'

const SPILLED = /^(<persisted-output>|Error: result \()/ // the host's notice in place of a long result
const MAX_ANSWER_CHARS = 250_000

export function registerResults(on) {
  // The path comes from the host's own record: a command could print a notice that names any file.
  on('classic.PostToolUse', { tool_response: { persistedOutputPath: /./ } }, ($, e, next) => {
    const call = loopOf(e.agent_id)?.calls.get(e.tool_use_id)
    if (call) call.spill = e.tool_response.persistedOutputPath
    return next(e)
  })

  on('session.append', { door: 'tool-result' }, async ($, e, next) => {
    const loop = loopOf(e.agentId)
    if (!loop) return next(e)
    const content = []
    for (const block of e.message.content) content.push(await shortened($, loop, block))
    const isSame = content.every((block, index) => block === e.message.content[index])
    return next(isSame ? e : { ...e, message: { ...e.message, content } })
  })
}

// A result with an image or a reference in it is left whole, so that each block keeps its place.
async function shortened($, loop, block) {
  const call = block.type === 'tool_result' && loop.calls.get(block.tool_use_id)
  if (!call) return block
  loop.calls.delete(block.tool_use_id)
  const isPlain = typeof block.content === 'string'
  const parts = isPlain ? [{ type: 'text', text: block.content }] : (block.content ?? [])
  if (parts.some(part => part.type !== 'text')) return block
  const came = parts.map(part => part.text).join('\n')
  // What the model asked one of our tools for is not sent to a file, as it would only have to ask again.
  let text = SPILLED.test(came) && call.answer?.length <= MAX_ANSWER_CHARS ? call.answer : came
  if (!call.isTold) {
    const reply = await tell($, loop, 'result', { ...asked(call), text, is_error: block.is_error, spill: call.spill })
    if (!reply.error) text = reply.text ?? text
  }
  return text === came ? block : { ...block, content: isPlain ? text : [{ type: 'text', text }] }
}
