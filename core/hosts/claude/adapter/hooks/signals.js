// The plan's limits, the host's own causes of cache misses, and alerts. No request waits for any of it.
import { logFailure } from './bridge.js'
import { loopOf, tell } from './loops.js'

const WINDOWS_S = { five_hour: 5 * 3600, seven_day: 7 * 86_400 }
// The engine sees a pause and another model for itself. The host goes on naming them after later misses.
const CAUSES = {
  tools_changed: 'tools',
  defer_loading_changed: 'tools',
  system_prompt_changed: 'tools',
  effort_changed: 'model',
  fast_mode_changed: 'model',
  thinking_mode_changed: 'model',
  thinking_display_changed: 'model',
}
const SEEN_BY_ENGINE = ['model_changed', 'ttl_expired_5m', 'ttl_expired_1h', 'unknown']

export function registerSignals(on) {
  on('session.measure', ($, e, next) => {
    const windows = e.rateLimits
      .filter(each => WINDOWS_S[each.kind])
      .map(({ kind, percentUsed, resetsAt }) => ({
        window_s: WINDOWS_S[kind],
        used_percent: percentUsed,
        resets_at: Date.parse(resetsAt) / 1000 || 0,
      }))
    if (windows.length) followUp($, loopOf(), tell($, loopOf(), 'limits', { windows }))
    return next(e)
  })
}

/** Act on the engine's reply to an answer or to a reading. Never rejects. */
export async function followUp($, loop, replying) {
  try {
    const { alerts = [], unexplained_miss: step } = await replying
    for (const text of alerts) $.ui.toast(text, { timeoutMs: 15_000 })
    if (step && !loop.agentId) await explain($, loop, step) // the host examines only the main conversation
  } catch (error) {
    logFailure($, error)
  }
}

async function explain($, loop, step) {
  const causes = (await $.session.usage()).promptCache?.lastMissCauses ?? []
  const named = causes.filter(each => !SEEN_BY_ENGINE.includes(each))
  const cause = named.map(each => CAUSES[each]).find(Boolean) ?? 'unknown'
  if (named.length) await tell($, loop, 'miss', { step, cause, detail: named.join(', ').replaceAll('_', ' ') })
}
