// /dopt, and the status line.
import { link } from './bridge.js'
import { loopOf, tell } from './loops.js'

const REFRESH_MS = 3000 // the dashboard may change the tier at any time

let hasScreen = false

export function registerCommand(on) {
  on('command.run', { command: 'dopt' }, async ($, e) => {
    const reply = await tell($, loopOf(), 'command', { text: e.args })
    await showStatus($)
    // The host puts the mod's name before the first line, which would shift a table's heading.
    const text = (reply.text ?? reply.error).replace(/^(?=.*\n)/, '\n')
    return { text, isTextDisplayOnly: true, exitCode: reply.error || reply.is_error ? 1 : 0 }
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
    status.problems.length && 'something is off: see /dopt',
  ]
  $.ui.status(parts?.filter(Boolean).join(' · ') ?? `${link.trouble || 'failing'}; the agent goes on without it`)
}
