// OpenCode judges each command of a line apart, but a plugin gets only the verdict on patterns that it names itself.
import { homedir } from 'node:os'
import { statSync } from 'node:fs'
import { dirname, isAbsolute, join, relative, resolve } from 'node:path'
import { plainCommands } from './commands.mjs'

const MOVES = ['cd', 'chdir', 'pushd', 'popd', 'push-location', 'set-location']
// The programs whose arguments the host checks against `external_directory`.
const USES_PATHS = [...MOVES, ...'rm cp mv mkdir touch chmod chown cat get-content set-content add-content'.split(' ')]
const POWERSHELL_ITEM = /^(copy|move|remove|new|rename)-item$/

export function disabled(rules, permission) {
  const last = lastRule(rules, permission)
  return last?.pattern === '*' && last.action === 'deny'
}

/** Throws unless the host's rules, or the user when they say to ask, allow `command`. */
export async function permit(host, rules, call, command, cwd) {
  const commands = plainCommands(command)
  const oneVerdict = lastRule(rules, 'bash')?.pattern === '*'
  if (!commands && !oneVerdict) {
    throw new Error(
      'The permission rules cannot be applied to this syntax here, so nothing was run. Use the bash tool.',
    )
  }
  const outside = ['.', ...pathsIn(command)].map(path => resolve(cwd, path)).filter(path => isOutside(host, path))
  if (outside.length) {
    const directories = [...new Set(outside.map(path => (isDirectory(path) ? path : dirname(path))))]
    const patterns = directories.map(directory => join(directory, '*'))
    await call.ask({
      permission: 'external_directory',
      patterns,
      always: patterns,
      metadata: { command, directories, patterns },
    })
  }
  // In brackets, so that an earlier "always allow" for its first word does not cover the rest.
  const patterns = commands?.filter(each => !MOVES.includes(each.split(/\s/, 1)[0])) ?? [`( ${command} )`]
  const always = patterns.filter(pattern => !/[*?]/.test(pattern))
  if (patterns.length) await call.ask({ permission: 'bash', patterns, always, metadata: { command } })
}

/** Saving or removing a custom tool writes files, and changes what later sessions are offered. */
export function refuseWrite(rules) {
  if (
    lastRule(
      rules.filter(rule => rule.pattern === '*'),
      'edit',
    )?.action === 'deny'
  ) {
    throw new Error('This agent may not edit files, so it cannot change custom tools.')
  }
}

function lastRule(rules, permission) {
  const glob = text =>
    new RegExp(
      `^${text
        .replace(/[.+^${}()|[\]\\]/g, '\\$&')
        .replaceAll('*', '.*')
        .replaceAll('?', '.')}$`,
    )
  return rules.findLast(rule => glob(rule.permission).test(permission))
}

/** Errs towards too many: any word after such a program's name, also inside quotes, up to the next separator. */
function* pathsIn(command) {
  for (const piece of command.replaceAll('\\\n', '').split(/[;&|\n()`]/)) {
    const words = (piece.replace(/\d*[<>]+\s*\S*/g, ' ').match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).map(word =>
      word.replace(/["']/g, ''),
    )
    const at = words.findIndex(
      word => USES_PATHS.includes(word.toLowerCase()) || POWERSHELL_ITEM.test(word.toLowerCase()),
    )
    if (at < 0) continue
    if (words[at] === 'cd' && at === words.length - 1) yield homedir()
    for (const word of words.slice(at + 1).filter(word => !word.startsWith('-'))) {
      yield word
        .replace(/^~(?=\/|$)/, homedir())
        .replace(/\$\{?(\w+)\}?/g, (all, name) => (name === 'PWD' ? '.' : (process.env[name] ?? all)))
    }
  }
}

function isOutside({ directory, worktree }, path) {
  const within = root => !/^\.\.($|[\\/])/.test(relative(root, path)) && !isAbsolute(relative(root, path))
  return !within(directory) && (worktree === '/' || !within(worktree))
}

function isDirectory(path) {
  try {
    return statSync(path).isDirectory()
  } catch {
    return false
  }
}
