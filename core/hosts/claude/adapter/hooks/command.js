// /dopt, and the status line.
import { link } from './bridge.js'
import { loopOf, tell } from './loops.js'
import { prepare } from './offer.js'

const REFRESH_MS = 3000 // the dashboard may change the tier at any time

let hasScreen = false
let statusLine = ''

export function registerCommand(on) {
  on('command.run', { command: 'dopt' }, async ($, e) => {
    const reply = await tell($, loopOf(), 'command', { text: e.args })
    await prepare($, loopOf()) // a new tier's tools must be there for the next prompt
    await showStatus($)
    // The host puts the mod's name before the first line, which would shift a table's heading.
    const text = (reply.text ?? reply.error).replace(/^(?=.*\n)/, '\n')
    return { text, isTextDisplayOnly: true, exitCode: reply.error || reply.is_error ? 1 : 0 }
  })

  // Below the user's own status line. The host's other place for a mod's text is drawn as a warning.
  on('ui.render', { component: 'StatusLine' }, (_$, e, next) => {
    const text = [e.props.text, statusLine].filter(Boolean).join('\n')
    return next(statusLine ? { ...e, props: { ...e.props, text } } : e)
  })
}

export async function offerCommand($, { isInteractive }) {
  await $.command.register({
    name: 'dopt',
    description: 'See and steer dopt',
    argumentHint: '[status | level N | stats | age | help]',
    immediate: true,
  })
  hasScreen = isInteractive
  if (hasScreen) $.clock.every(REFRESH_MS, () => showStatus($))
}

export async function consult($, verb) {
  const reply = await tell($, loopOf(), 'command', { text: `${verb} --json` })
  return reply.error || reply.is_error ? undefined : JSON.parse(reply.text)
}

async function showStatus($) {
  if (!hasScreen || !(loopOf().starting || link.trouble)) return
  const status = await consult($, 'status')
  const net = (await consult($, 'stats'))?.session.bill.net_percent
  const parts = status && [
    `tier ${status.level} ${status.name}`,
    typeof net === 'number' && `net saving ${net.toFixed(0)}%`,
    status.problems.length && 'see /dopt',
  ]
  $.ui.status(parts ? undefined : `${link.trouble || 'failing'}; the agent goes on without it`)
  const line = parts ? `dopt: ${parts.filter(Boolean).join(' · ')}` : ''
  if (line === statusLine) return
  statusLine = line
  await $.ui.invalidate('ui.render')
}
