// The line about dopt on a host's screen.

export const REFRESH_MS = 3000 // the dashboard may change the tier at any time

/** A verb's answer as data; nothing if it failed. */
export async function consult(engine, verb) {
  const reply = await engine.ask('command', { text: `${verb} --json` })
  return reply.error || reply.is_error ? undefined : JSON.parse(reply.text)
}

/** Nothing if the engine does not answer. */
export async function statusLine(engine) {
  const status = await consult(engine, 'status')
  if (!status) return undefined
  const net = (await consult(engine, 'stats'))?.session.bill.net_percent
  const parts = [
    `tier ${status.level} ${status.name}`,
    typeof net === 'number' && `net saving ${net.toFixed(0)}%`,
    status.problems.length && 'see /dopt',
  ]
  return `dopt: ${parts.filter(Boolean).join(' · ')}`
}
