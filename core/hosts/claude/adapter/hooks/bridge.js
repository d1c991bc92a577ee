// The line to the sidecar: `dopt bridge` on the pipes of a child of the host, which ends with it.
import { DOPT } from './setup.js'

const WAIT_MS = 5000
const START_MS = 15000
const SLACK_MS = 500 // between the engine's deadline and ours, for its reply to travel
const MISSES = 3 // of WAIT_MS in a row, before a running call is given up
const STARTS = 4 // of the sidecar, in one run of the host
const PIECE = /[^]{1,500000}/gu // the host sends 4 MiB at most at once

let opening, starts = 0, seq = 0

export let trouble = '' // why the agent is going on without dopt

export const isOpen = () => Boolean(opening)

// Never rejects. With no answer in time the reply has only `error`, which like any absent field means no change.
export async function ask($, event, waitMs = WAIT_MS) {
  const line = await open($)
  if (!line) return { error: trouble }
  const id = ++seq
  if (line.overdue) waitMs = 0 // frozen: it is told, and waited for again once it has caught up
  else if (!line.heard) waitMs = Math.max(waitMs, START_MS)
  const deadline = waitMs === Infinity ? undefined : (Date.now() + waitMs - SLACK_MS) / 1000
  for (const text of `${JSON.stringify({ ...event, seq: id, deadline })}\n`.match(PIECE)) {
    $.process.send({ token: line.token, text }).catch(() => {}) // a read tells of the exit
  }
  if (!waitMs) {
    if (!line.reads) read($, line)
    return { error: trouble }
  }

  let reply
  const replied = new Promise(resolve => line.waiting.set(id, value => resolve((reply = value))))
  const timer = deadline ? setTimeout(() => giveUp(line, id), waitMs) : watch($, line, id)
  // A hook has ten seconds of its own, but time spent in a call on `$` is free: so each waiter reads, for all.
  while (!reply) {
    const hasRead = await Promise.race([read($, line), replied])
    if (!hasRead) settle(line, id, { error: 'the host stopped waiting for dopt' })
  }
  if (deadline) clearTimeout(timer)
  else clearInterval(timer)
  return reply
}

// A call takes as long as it takes, while the sidecar answers other events.
function watch($, line, id) {
  let missed = 0
  return setInterval(() => {
    missed = line.overdue ? missed + 1 : 0
    if (missed === MISSES) giveUp(line, id)
    else ask($, {})
  }, WAIT_MS)
}

function open($) {
  if (opening || starts === STARTS) return opening
  starts++
  opening = $.process.open({ argv: [...DOPT, 'bridge'] }).then(
    ({ token }) => ({ token, waiting: new Map(), reads: 0, unfinished: [], stderr: '' }),
    error => void (trouble = `cannot start: ${error.message}`),
  )
  return opening
}

async function read($, line) {
  line.reads++
  const piece = await $.process.read({ token: line.token }).catch(() => undefined)
  line.reads--
  if (piece?.exit) lose(line)
  else if (piece?.stream === 'stderr') line.stderr = (line.stderr + piece.text).slice(-300)
  else if (piece) receive(line, piece.text)
  return Boolean(piece)
}

function receive(line, text) {
  const parts = text.split('\n')
  const rest = parts.pop()
  for (const end of parts) {
    const whole = line.unfinished.splice(0).join('') + end
    if (!whole.startsWith('{')) continue // printed by something that Python ran at its start
    const reply = JSON.parse(whole)
    if (reply.seq === line.overdue) line.overdue = undefined
    if (!line.overdue) trouble = ''
    line.heard = true
    settle(line, reply.seq, reply)
  }
  line.unfinished.push(rest)
}

function settle(line, id, reply) {
  line.waiting.get(id)?.(reply)
  line.waiting.delete(id)
}

function giveUp(line, id) {
  line.overdue ??= id
  trouble = 'not answering'
  settle(line, id, { error: 'dopt is not answering' })
}

// The next event starts another, which takes each session up from the store.
function lose(line) {
  opening = undefined
  trouble = `stopped: ${line.stderr.trim().split('\n').at(-1) || 'its process ended'}`
  for (const id of [...line.waiting.keys()]) settle(line, id, { error: `dopt ${trouble}` })
}
