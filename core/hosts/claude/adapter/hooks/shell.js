// A command of shell_run or of a custom tool goes to the host as a call of its own shell tool, made as the same agent.
// So it meets that agent's rules, mode, hooks, dialog and classifier. Only when the host is about to run it does dopt's
// shell stand in.
import { inFolder } from '../../../link/shell.mjs'
import { HOST_SHELLS, isSandboxed, tell } from './loops.js'

const DESCRIPTION = "Run in dopt's persistent shell"

const standing = new Map() // the call that is on its way through the host, by agent: the host runs an agent's in turn

export function registerShell(on) {
  on('tool.run', { tool: ['Bash', 'PowerShell'] }, async ($, e, next) => {
    const run = next.origin.plugin === 'dopt' && standing.get(e.agentId)
    if (!run || (await isSandboxed($))) return next(e) // a sandbox switched on since the start: the host runs it there
    const reply = await run(e.command)
    if (reply.error || reply.is_error) return { deny: reply.text ?? reply.error }
    return { result: { stdout: reply.text, stderr: '', interrupted: false } }
  }).catch(($, e, next) => (next.origin.plugin === 'dopt' && !next.called ? { deny: "dopt's shell failed" } : next(e)))
}

async function judgeOf($, { shell }) {
  const names = (await $.tool.list()).map(tool => tool.name)
  const wanted = shell === 'pwsh' ? 'PowerShell' : 'Bash'
  const fits = names.includes(wanted)
  return { fits, tool: fits ? wanted : HOST_SHELLS.find(name => name !== wanted) }
}

// On the wrapping call, which by itself runs nothing.
export async function verdictOn($, checked) {
  if (checked.cwd && (await judgeOf($, checked)).fits) return { decision: 'allow' }
  return { decision: 'ask', reason: `Claude Code's rules cannot judge this shell's command: ${checked.command}` }
}

export async function runCommand($, loop, asked, checked, signal) {
  const { tool } = await judgeOf($, checked)
  // The host judges paths from its own directory, so it is shown the way to our shell's.
  const here = loop.agentId ? loop.workspace : await $.session.cwd()
  const isElsewhere = checked.cwd && checked.cwd !== here
  const command = isElsewhere ? inFolder(checked.cwd, checked.command, tool !== 'Bash') : checked.command
  const input = { command, description: DESCRIPTION }

  let ran
  standing.set(loop.agentId, async allowed => {
    const call = allowed === command ? { ...asked, approved: checked.command } : rewritten(asked, allowed)
    return (ran = await tell($, loop, 'call', { ...call, shorten: false }))
  })
  const cancel = () => tell($, loop, 'cancel')
  signal.addEventListener('abort', cancel)
  let outcome
  try {
    outcome = await $.agent.call({ tool, input, agentId: loop.agentId }, { signal })
  } finally {
    signal.removeEventListener('abort', cancel)
    standing.delete(loop.agentId)
  }

  // The user's hooks have seen the output. If one has changed it, only their version is kept.
  const isError = outcome.deny !== undefined || Boolean(outcome.isError)
  const isIntact = ran?.text !== undefined && (isError ? ran.is_error : outcome.result?.stdout === ran.text)
  const text = isIntact ? ran.text : (outcome.deny ?? outcome.text ?? '')
  return { text, is_error: isError, context: outcome.context }
}

// A hook of the user's has put another command in its place, and that is the one that the host allowed.
function rewritten(asked, command) {
  const timeout_s = asked.tool.endsWith('__shell_run') ? asked.arguments.timeout_s : undefined
  return { ...asked, tool: 'shell_run', arguments: { command, timeout_s }, approved: command }
}
