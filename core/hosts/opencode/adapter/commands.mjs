// Splits a command line for a permission check, so it gives up on all that it cannot be sure of.

// Outside single quotes there is no backslash, bracket, brace, backtick, comment or curly quote: each can hide a
// command or the end of a string, in bash or in PowerShell.
const TOKEN = new RegExp(
  [
    /(?<stop>&&|\|\||\|&|[;|\n]|&(?!>))/,
    /<<|\$['"[]|(?<=^|[\s;&|<>])#/, // a heredoc, a special string or a comment: matched only to be refused
    /(?<text>[<>]&|&>|'[^'‘-„]*'|"(?![^"]*\$[({[])[^"`\\‘-„]*"|[^;&|\n\r'"`\\(){}‘-„])/,
  ]
    .map(part => part.source)
    .join('|'),
  'y',
)
const KEYWORD = /^(!|\[\[|time|if|then|elif|else|fi|for|select|while|until|do|done|case|esac|function|coproc)(\s|$)/
const COMPUTED_NAME = /^[^\s$]*\$/

/** The text of each simple command, or nothing if the line has any syntax beyond words, redirects and separators. */
export function plainCommands(line) {
  const commands = ['']
  TOKEN.lastIndex = 0
  while (TOKEN.lastIndex < line.length) {
    const { stop, text } = TOKEN.exec(line)?.groups ?? {}
    if (stop) commands.push('')
    else if (text) commands[commands.length - 1] += text
    else return undefined
  }
  const found = commands.map(command => command.trim()).filter(Boolean)
  return found.some(command => KEYWORD.test(command) || COMPUTED_NAME.test(command)) ? undefined : found
}
