// Sessions, prompts, requests and their usage.
import { arm, checkAged } from './ageing.js'
import { effectsOfTools } from './bridge.js'
import { consult, offerCommand } from './command.js'
import { addLoop, asked, callIds, end, endAll, launch, loopOf, start, tell } from './loops.js'
import { offer, reportCatalogue } from './offer.js'
import { inject, prepare } from './steps.js'

const PEOPLE = ['composer', 'bridge', 'sdk', 'slack-ping'] // the origins of a prompt that a person wrote

export function registerConversation(on) {
  on('session.start', async ($, e, next) => {
    Object.assign(launch, JSON.parse((await $.env.get('DOPT_RUN')) ?? '{}'))
    await $.env.set('DOPT_RUN', undefined) // an agent started from this one's shell is on its own
    effectsOfTools($) // the sidecar loads while the host is asked about itself
    await offerCommand($, e)
    await offer($, loopOf(), await start($, loopOf()))
    return next(e)
  })

  on('session.end', async ($, e, next) => {
    // A cleared conversation goes on at its tier; a resumed one has its own.
    launch.level = e.reason === 'clear' ? (await consult($, 'status'))?.level : undefined
    await endAll($)
    return next(e)
  })

  on('prompt.submit', async ($, e, next) => {
    const loop = loopOf()
    if (!e.turnId && (await $.session.turns()) < loop.turns) await rewound($, loop)
    const isTyped = PEOPLE.includes(e.origin.kind) && !e.isMeta
    if (isTyped) await inject($, loop, await tell($, loop, 'user', { text: e.text }))
    if (!e.turnId) await prepare($, Object.assign(loop, { awaitsPrompt: true }))
    return next(e)
  })

  on('turn.start', async ($, e, next) => {
    const loop = loopOf(e.agentId) ?? addLoop(e.agentId)
    if (e.agentId && !loop.steps) loop.awaitsPrompt = true // only by then are its tools known
    else if (e.agentId) await ready($, loop)
    else if (!loop.isPrepared && !loop.awaitsPrompt) await prepare($, loop) // a turn that no new prompt began
    return next(e)
  })

  // After the user's own hooks on the prompt, so that they do not inherit the variables that `arm` sets.
  on('session.append', { door: 'prompt' }, async ($, e, next) => {
    const stored = await next(e)
    const loop = loopOf(e.agentId)
    if (loop?.awaitsPrompt) {
      loop.awaitsPrompt = false
      await ready($, loop)
    }
    return stored
  })

  // Likewise after a step's tools.
  on('classic.PostToolBatch', async ($, e, next) => {
    const outcome = await next(e)
    const loop = loopOf(e.agent_id)
    if (loop && !outcome.preventContinuation) await ready($, loop)
    return outcome
  })

  on('turn.step', async function* ($, e, next) {
    const loop = loopOf(e.agentId)
    if (!loop) return yield* next(e)
    await checkAged($, loop)
    Object.assign(loop, { isPrepared: false, awaitsPrompt: false, steps: loop.steps + 1 })
    const at = Date.now() / 1000
    // A call may run, and end, while the rest of the response is still coming.
    const stream = next(e), made = new Map()
    for await (const chunk of stream) {
      const { kind, index, id, name, json } = chunk
      if (kind === 'tool') {
        made.set(index, { id, name, json: '' })
        loop.calls.set(id, made.get(index))
      } else if (kind === 'input' && made.has(index)) made.get(index).json += json
      yield chunk
    }
    const response = await stream.result
    const told = response.usage && tell($, loop, 'assistant', answerOf(response, [...made.values()], at))
    if (!made.size) await told // the host may be about to exit
    await reportCatalogue($, loop)
    return response
  })

  on('turn.complete', async ($, e, next) => {
    const loop = loopOf(e.agentId)
    if (loop) {
      await checkAged($, loop, { isTurnOver: true })
      loop.isPrepared = false
      loop.calls.clear()
      if (e.agentId) await end($, loop)
      else loop.turns = await $.session.turns()
    }
    return next(e)
  })
}

async function ready($, loop) {
  if (!loop.isPrepared) await prepare($, loop)
  await arm($, loop)
}

// The user has gone back to an earlier message, so the engine must not point at what came after it.
async function rewound($, loop) {
  loop.held = loop.turns = undefined
  await tell($, loop, 'compacted', { kept: callIds(await $.session.messages()) })
}

function answerOf({ answer, usage }, calls, at) {
  const hourly = usage.ephemeral_1h_input_tokens ?? 0
  return {
    at,
    text: answer,
    calls: calls.map(call => ({ id: call.id, name: call.name, arguments: asked(call).arguments })),
    model: usage.model,
    usage: {
      input: usage.input_tokens,
      cache_read: usage.cache_read_input_tokens,
      cache_write: usage.cache_creation_input_tokens - hourly,
      cache_write_1h: hourly,
      output: usage.output_tokens,
    },
  }
}
