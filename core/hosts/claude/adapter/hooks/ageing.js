// The host lets a mod rewrite history only in place of a compaction, and mid-turn only its own size check sets one
// off. So two of its variables are set to make that check fail, and put back as soon as it has.
import { allLoops, callIds, loopOf, tell } from './loops.js'
import { offer } from './offer.js'
import { rebuild } from './rebuild.js'
import { prepare } from './steps.js'

const CLOSE_STEPS = 3 // the host ends the run after three compactions in a row that are this close together

const armed = new Set()
const carried = new Set() // text that rode beside results, and is now a message of its own
let arming // resolves to the user's own values

export function registerAgeing(on) {
  on('session.compact', async ($, e, next) => {
    const loop = loopOf(e.agentId)
    if (isOurs(e)) {
      if (!armed.has(loop) || e.trigger !== 'auto') return { skip: 'set off by dopt, for another agent' }
      await disarm($, loop)
      return (await age($, loop, e)) ?? { skip: 'dopt found nothing to age' }
    }
    if (!loop || e.trigger === 'precompute') return next(e)
    if (e.trigger === 'auto' && !isClose(loop)) {
      await prepare($, loop, { pressure: true })
      const aged = loop.rewrite && (await age($, loop, e))
      if (aged) return aged
    }
    const summary = await next(e)
    if (!summary.messages) return summary
    await compacted($, loop)
    await tell($, loop, 'compacted', { kept: callIds(summary.messages) })
    if (e.trigger !== 'auto') return summary
    // The request follows at once, too soon for a note: so the protocol goes in with the summary.
    const reply = await tell($, loop, 'step')
    await offer($, loop, reply)
    const note = { role: 'user', text: `<system-reminder>\n${reply.inject}\n</system-reminder>`, toolUses: [] }
    return reply.inject ? { ...summary, messages: [...summary.messages, note] } : summary
  }).catch(($, e, next) => (isOurs(e) && !next.called ? { skip: "dopt's ageing failed" } : next(e))) // no paid summary

  // The host takes any compaction to have dropped the nested instruction files, and would send them again.
  on('prompt.attachment', { type: 'nested_memory' }, ($, e, next) => {
    return loopOf(e.agentId)?.held?.some(text => text.includes(e.text)) ? { text: null } : next(e)
  })

  // The screen would show all of it, a skill's whole body for one, as if the user had typed it.
  on('ui.render', { component: 'UserMessage', props: { isExpanded: false } }, ($, e, next) => {
    if (!carried.has(e.props.text.trim())) return next(e)
    const start = e.props.text.slice(0, 400).replace(/<\/?system-reminder>|\s+/g, ' ').trim().slice(0, 100)
    return next({ ...e, props: { ...e.props, text: `(kept by dopt) ${start}…` } })
  })
}

// The variables hold for the whole process, so any loop may trip over them. One that really is full comes back.
const isOurs = e => ['auto', 'precompute'].includes(e.trigger) && (loopOf(e.agentId)?.mayTrip ?? armed.size > 0)

const isClose = loop => loop.steps - loop.compactedStep < CLOSE_STEPS

export async function arm($, loop) {
  if (!loop.rewrite || armed.has(loop)) return
  if (isClose(loop) && loop.wasClose) return refuse($, loop, 'Claude Code does not allow it so often')
  armed.add(loop)
  for (const each of allLoops()) each.mayTrip = true
  await (arming ??= exchange($, ['100000', '1']))
}

// At a request, or the end of a turn: whatever has not fired by now will not.
export async function checkAged($, loop, { isTurnOver = false } = {}) {
  const wasArmed = armed.has(loop)
  await disarm($, loop)
  loop.mayTrip = armed.size > 0
  if (wasArmed && !isTurnOver) await refuse($, loop, 'Claude Code did not take it up; is its auto-compact off?')
  loop.rewrite = undefined
}

async function disarm($, loop) {
  if (!armed.has(loop)) return
  const users = await arming
  armed.delete(loop)
  if (armed.size) return
  arming = undefined
  await exchange($, users)
}

// One at a time, or a loop that arms while another disarms would take our values for the user's.
let exchanging = Promise.resolve([])
function exchange($, [window, percent]) {
  const swap = async () => {
    const before = await Promise.all([
      $.env.get('CLAUDE_CODE_AUTO_COMPACT_WINDOW'),
      $.env.get('CLAUDE_AUTOCOMPACT_PCT_OVERRIDE'),
    ])
    await $.env.set('CLAUDE_CODE_AUTO_COMPACT_WINDOW', window)
    await $.env.set('CLAUDE_AUTOCOMPACT_PCT_OVERRIDE', percent)
    return before
  }
  return (exchanging = exchanging.then(swap, swap))
}

async function age($, loop, e) {
  const { rewrite } = loop
  let built
  try {
    built = rebuild(e.messages, await $.session.messages({ as: 'api', agentId: e.agentId }), rewrite)
  } catch (error) {
    return refuse($, loop, `the history could not be rebuilt: ${error.message}`)
  }
  loop.rewrite = undefined
  const { messages, ...left } = built
  // If the engine has not recorded it, it would go on pointing at text that is gone.
  if ((await tell($, loop, 'aged', { applied: true, ...left })).error || !messages) return
  await compacted($, loop)
  const said = messages.filter(row => row.role === 'user' && row.text)
  loop.held = said.map(row => row.text)
  for (const row of said) if (!row.handle) carried.add(row.text.trim())
  return { messages }
}

async function compacted($, loop) {
  Object.assign(loop, { wasClose: isClose(loop), compactedStep: loop.steps })
  loop.rewrite = loop.held = loop.turns = undefined
  await offer($, loop, { tools: undefined, hide: undefined })
}

async function refuse($, loop, reason) {
  loop.rewrite = undefined
  await tell($, loop, 'aged', { applied: false, reason })
}
