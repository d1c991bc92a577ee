// A host judges a command's paths from its own folder, so it is shown the way to that of dopt's shell.

export function inFolder(folder, command, isPowerShell = false) {
  if (isPowerShell) return `Set-Location -LiteralPath '${folder.replace(/['‘-‛]/g, '$&$&')}'; ${command}`
  return `cd '${folder.replaceAll("'", "'\\''")}' && ${command}`
}
