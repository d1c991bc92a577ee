// Keeps an agent's cache alive while it waits. The engine says when, and for how long that pays.
import { tell } from './loops.js'

const PROMPT = 'dopt keeps the cache warm'

const pinging = new Map() // by the prompt of a keep-alive under way, its loop

/** `afterS`: from the start of the last request, which is when the provider renewed its cache. */
export function keepWarm($, loop, sinceMs, afterS) {
  stopWarming(loop)
  if (!afterS || !loop.lastSent) return
  const round = loop.warmRound
  const delayMs = Math.max(sinceMs + afterS * 1000 - Date.now(), 0)
  loop.warmTimer = setTimeout(() => ping($, loop, round).catch(() => {}), delayMs)
}

export function stopWarming(loop) {
  clearTimeout(loop.warmTimer)
  loop.warmRound = {}
}

async function ping($, loop, round) {
  const prompt = `${PROMPT} ${loop.session}`
  const at = Date.now()
  pinging.set(prompt, loop)
  const { usage } = await $.model.complete({ from: { agentId: loop.agentId }, prompt, maxTokens: 1 }).finally(() => pinging.delete(prompt))
  if (!usage) return
  const { input_tokens: input, output_tokens: output } = usage
  const counted = { input, output, cache_read: usage.cache_read_input_tokens, cache_write: usage.cache_creation_input_tokens }
  const reply = await tell($, loop, 'warmed', { at: at / 1000, usage: counted })
  if (loop.warmRound === round) keepWarm($, loop, at, reply.warm_after_s)
}

/** If this is a keep-alive, its body with the very history and marks that were last sent; the host's own differ. */
export function asKeepAlive(text) {
  const loop = [...pinging].find(([prompt]) => text.includes(`${prompt}"`))?.[1]
  if (!loop) return undefined
  const { system, tools, messages } = loop.lastSent
  return JSON.stringify({ ...JSON.parse(text), system, tools, messages })
}
