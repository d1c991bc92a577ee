// The `step` event. The host takes notes and tools for a request only until it has checked the history's size, which
// is before it tells of the request: so this runs when a prompt or a batch of results is complete.
import { tell } from './loops.js'
import { offer } from './offer.js'

export async function prepare($, loop, fields) {
  const reply = await tell($, loop, 'step', fields)
  loop.isPrepared = true
  loop.rewrite = reply.rewrite
  await offer($, loop, reply)
  await inject($, loop, reply)
}

export async function inject($, loop, { inject: text }) {
  if (!text) return
  await $.session.append({ agentId: loop.agentId, message: { type: 'user', content: [{ type: 'text', text }] } })
}
