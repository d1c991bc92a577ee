// /dopt, and the status line.
import { REFRESH_MS, statusLine } from '../../../link/status.mjs'
import { link } from './bridge.js'
import { engineOf, loopOf, tell } from './loops.js'
import { prepare } from './offer.js'

let hasScreen = false
let shownLine = ''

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
    const text = [e.props.text, shownLine].filter(Boolean).join('\n')
    return next(shownLine ? { ...e, props: { ...e.props, text } } : e)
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

async function showStatus($) {
  if (!hasScreen || !(loopOf().starting || link.trouble)) return
  const line = (await statusLine(engineOf($, loopOf()))) ?? ''
  $.ui.status(line ? undefined : `${link.trouble || 'failing'}; the agent goes on without it`)
  if (line === shownLine) return
  shownLine = line
  await $.ui.invalidate('ui.render')
}
