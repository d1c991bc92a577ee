// A plugin for either host that logs, in ms, each stretch of time in which one of dopt's hooks is running.
import { appendFileSync } from 'node:fs'

async function watch({ link: url, log }) {
  const link = (await import(url)).connect('stopwatch', { argv: ['true'], home: '/nonexistent' })
  link.close()
  const shared = Object.getPrototypeOf(link)
  const attempt = shared.attempt
  let open = 0
  let since
  shared.attempt = async function (action) {
    if (!open++) since = performance.now()
    const value = await attempt.call(this, action)
    if (!--open) appendFileSync(log, `${Date.now()} ${performance.now() - since}\n`)
    return value
  }
  return {}
}

export default { id: 'stopwatch', apply: (_, config) => void watch(config), server: (_, options) => watch(options) }
