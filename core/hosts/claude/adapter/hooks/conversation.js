// Sessions, prompts, and each step with its usage.
import { consult } from '../../../link/status.mjs'
import { ask } from './bridge.js'
import { offerCommand } from './command.js'
import { chooseDeferred, registerAttachments } from './head.js'
import { addLoop, end, endAll, engineOf, findLoop, launch, loopOf, seemsGuarded, start, setCannotEdit, tell } from './loops.js'
import { offer, prepare } from './offer.js'
import { followUp } from './signals.js'
import { appendProtocol, reportResults } from './unedited.js'
import { keepWarm, stopWarming } from './warm.js'

const PEOPLE = ['composer', 'bridge', 'sdk', 'slack-ping'] // the origins of a prompt that a person wrote
const PREPARED_MS = 300 // tools that ran longer than this may have outlasted a change of tier

export function registerConversation(on) {
  on('session.start', async ($, e, next) => {
    Object.assign(launch, JSON.parse((await $.env.get('DOPT_RUN')) ?? '{}'))
    await $.env.set('DOPT_RUN', undefined) // an agent started from this one's shell is on its own
    ask($, { event: 'hello' }) // the sidecar loads while the host is asked about itself
    if (await seemsGuarded($).catch(() => false)) launch.cannotEdit = 'guarded'
    else registerAttachments(on)
    await offerCommand($, e)
    const reply = await start($, loopOf())
    await chooseDeferred($, loopOf())
    await offer($, loopOf(), reply)
    // Where it can, the host keeps a conversation on the server and sends only what is new: no history to edit.
    const isChosen = (await $.env.get('CLAUDE_CODE_TETHER_LIVE')) !== undefined
    // A trial's two groups must differ in their savings alone, and the next conversation here may have them.
    if ((reply.tools?.length || reply.held_out) && !isChosen) await $.env.set('CLAUDE_CODE_TETHER_LIVE', '0')
    return next(e)
  })

  on('session.end', async ($, e, next) => {
    // A cleared conversation goes on at its tier; a resumed one has its own.
    launch.level = e.reason === 'clear' ? (await consult(engineOf($, loopOf()), 'status'))?.level : undefined
    await endAll($)
    return next(e)
  })

  on('prompt.submit', async ($, e, next) => {
    const loop = loopOf()
    if (!e.turnId) Object.assign(loop, { typed: [], isCommandTurn: e.text.startsWith('/') })
    if (PEOPLE.includes(e.origin.kind) && !e.isMeta) loop.typed.push(e.text.trim())
    if (!e.turnId) await prepare($, loop)
    return next(e)
  })

  on('turn.start', (_$, e, next) => {
    if (!loopOf(e.agentId)) addLoop(e.agentId)
    return next(e)
  })

  on('session.append', { door: ['prompt', 'tool-result'] }, async ($, e, next) => {
    const stored = await next(e)
    const loop = loopOf(e.agentId)
    if (!loop) return stored
    if (loop.cannotEdit) await reportResults($, loop, e.message)
    for (const block of e.door === 'prompt' ? [] : e.message.content) loop.openCalls.delete(block.tool_use_id)
    if (e.door === 'prompt' || !loop.openCalls.size) await beforeRequest($, loop, e.door)
    return stored
  })

  on('turn.step', async function* ($, e, next) {
    const loop = await findLoop($, e.agentId)
    if (!loop) return yield* next(e)
    const step = { model: e.model, at: Date.now() / 1000, calls: new Map(), isSeen: false, isFast: false }
    loop.step = step
    stopWarming(loop)
    const stream = next(e)
    try {
      // A call may run, and end, while the rest of the response is still coming.
      for await (const chunk of stream) {
        follow(loop, step, chunk)
        yield chunk
      }
    } finally {
      if (loop.step === step) loop.step = undefined
    }
    const response = await stream.result
    if (response.usage) await answered($, loop, step, response)
    return response
  })

  on('turn.complete', async ($, e, next) => {
    const loop = loopOf(e.agentId)
    if (loop?.openCalls.size) stopWarming(loop) // the user has stopped its tools
    loop?.openCalls.clear()
    if (loop && e.agentId) await end($, loop)
    return next(e)
  })
}

async function beforeRequest($, loop, door) {
  if (!loop.agentId && door !== 'prompt') {
    await (Date.now() - loop.preparedAt < PREPARED_MS ? loop.preparing : prepare($, loop))
  }
  if (loop.cannotEdit) await appendProtocol($, loop)
}

function follow(loop, { calls }, { kind, index, id, name, json }) {
  if (kind === 'tool') {
    calls.set(index, { id, name, json: '' })
    loop.openCalls.set(id, calls.get(index))
  } else if (kind === 'input' && calls.has(index)) calls.get(index).json += json
}

async function answered($, loop, step, { answer, usage, toolUses }) {
  if (!step.isSeen) await setCannotEdit($, 'guarded')
  for (const id of loop.ownReplies.keys()) {
    if (![...step.calls.values()].some(call => call.id === id)) loop.ownReplies.delete(id)
  }
  const isWaiting = !step.calls.size && (await $.agent.list()).some(agent => agent.status === 'running' && agent.parentId === loop.agentId)
  const hourly = usage.ephemeral_1h_input_tokens ?? 0
  const told = tell($, loop, 'assistant', {
    at: step.at,
    text: answer,
    is_waiting: isWaiting,
    calls: [...step.calls.values()].map(({ id, name }, at) => ({ id, name, arguments: toolUses[at]?.input })),
    model: usage.model,
    fast: step.isFast,
    usage: {
      input: usage.input_tokens,
      cache_read: usage.cache_read_input_tokens,
      cache_write: usage.cache_creation_input_tokens - hourly,
      cache_write_1h: hourly,
      output: usage.output_tokens,
    },
  })
  const round = loop.warmRound
  told.then(reply => loop.warmRound === round && keepWarm($, loop, step.at * 1000, reply.warm_after_s))
  const followed = followUp($, loop, told)
  if (!step.calls.size) await followed // the host may be about to exit
  else if (!loop.agentId) prepare($, loop) // while the tools run, so that quick ones wait for no round trip
}
