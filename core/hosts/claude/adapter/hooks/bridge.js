// The mod's one link to the sidecar.
import { Link } from '../../../link/link.mjs'
import { transportOf } from './transport.js'

export const link = new Link()

let effects

// Never rejects. With no answer in time the reply has only `error`, which like any absent field means no change.
/** @param {import('dopt-wire').Event} event */
export function ask($, event) {
  return link.ask(transportOf($), event)
}

// What each of dopt's own tools can do, by its bare name. A custom tool is not listed: it runs a command.
export async function effectsOfTools($) {
  effects ??= (await ask($, { event: 'hello' })).effects
  return effects ?? {}
}

// For a failure of the mod itself.
export function logFailure($, error) {
  transportOf($).log(`the adapter failed: ${error instanceof Error ? error.name : typeof error}`, error)
}
