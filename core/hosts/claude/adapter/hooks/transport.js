// The link's transport in a mod: the sidecar is a child of the host, and ends with it.
// A hook has ten seconds of its own, but time spent in a call on `$` is free: so each waiter reads through its own `$`.
import { record } from '../../../link/error_log.mjs'
import { DOPT, HOME } from './setup.js'

const PIECE = /.{1,500000}/gsu // the host sends 4 MiB at most at once

export function transportOf($) {
  return {
    open: output => ({ output, token: open($, output) }),
    write: (child, text) => void write($, child, text),
    read: child => read($, child),
    log: (message, error) => void log($, message, error),
  }
}

async function homeOf($) {
  return (await $.env.get('DOPT_HOME')) || HOME
}

async function open($, output) {
  try {
    return (await $.process.open({ argv: [...DOPT, 'bridge'], env: { DOPT_HOME: await homeOf($) } })).token
  } catch {
    return output.exit('dopt did not start')
  }
}

async function write($, child, text) {
  const token = await child.token
  if (!token) return
  for (const piece of text.match(PIECE)) $.process.send({ token, text: piece }).catch(() => {}) // a read tells of the exit
}

async function read($, child) {
  const token = await child.token
  const piece = token && (await $.process.read({ token }).catch(() => undefined))
  if (piece?.exit) {
    child.hasEnded = true
    child.output.exit(`dopt ended (${piece.exit.signal ?? piece.exit.code})`)
  } else if (piece?.stream === 'stdout') child.output.text(piece.text)
  return Boolean(piece || child.hasEnded) // the exit goes to one reader, and the others' reads fail
}

async function log($, message, error) {
  const home = await homeOf($).catch(() => HOME)
  const files = {
    size: async path => (await $.fs.stat(path)).size,
    rename: (from, to) => $.fs.rename(from, to),
    append: async (path, text) => {
      if (!(await $.fs.exists(home))) return // the host would make it readable by all
      await $.fs.write(path, ((await $.fs.exists(path)) ? await $.fs.read(path) : '') + text)
    },
  }
  await record(files, home, message, error)
}
