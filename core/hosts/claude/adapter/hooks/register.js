// dopt's mod for Claude Code. It carries events to the engine (docs/bridge.md) and applies the replies.
import { registerCommand } from './command.js'
import { registerConversation } from './conversation.js'
import { registerHead } from './head.js'
import { registerOffer } from './offer.js'
import { registerRequests } from './requests.js'
import { registerShell } from './shell.js'
import { registerSignals } from './signals.js'
import { registerTools } from './tools.js'

export function register(on) {
  registerConversation(on)
  registerRequests(on)
  registerOffer(on)
  registerHead(on)
  registerTools(on)
  registerShell(on)
  registerCommand(on)
  registerSignals(on)
}
