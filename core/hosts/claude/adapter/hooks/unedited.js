// Where requests cannot be edited, the protocol is appended to the conversation, and results are only counted.
import { tell } from './loops.js'
import { resultOf } from './messages.js'
import { offer } from './offer.js'

export async function reportResults($, loop, { content }) {
  const blocks = typeof content === 'string' ? [{ text: content }] : content
  for (const block of blocks) {
    const said = loop.typed.find(prompt => block.text?.trim() === prompt)
    if (said) await tell($, loop, 'user', { text: said })
    if (block.type !== 'tool_result') continue
    const call = loop.openCalls.get(block.tool_use_id)
    const result = resultOf(block, call && { name: call.name, input: parsed(call.json) })
    await tell($, loop, 'result', { ...result, ran: loop.ownReplies.get(result.call_id)?.ran, deadline: 0 })
  }
}

export async function appendProtocol($, loop) {
  const reply = await tell($, loop, 'step')
  await offer($, loop, reply)
  if (!reply.inject) return
  const message = { type: 'user', content: [{ type: 'text', text: reply.inject }] }
  await $.session.append({ agentId: loop.agentId, message })
}

function parsed(json) {
  try {
    return JSON.parse(json)
  } catch {
    return {} // the model wrote no arguments, or broken ones
  }
}
