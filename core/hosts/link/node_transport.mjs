// The link's transport for a host that runs on Node or Bun: the sidecar is a child process, on pipes.
import { spawn } from 'node:child_process'
import { appendFileSync, renameSync, statSync } from 'node:fs'
import { record } from './error_log.mjs'

const FILES = {
  size: path => statSync(path).size,
  rename: renameSync,
  append: (path, text) => appendFileSync(path, text, { mode: 0o600 }),
}

export class NodeTransport {
  /** `env` goes on top of the host's environment. */
  constructor(argv, home, env = {}) {
    this.argv = argv
    this.home = home
    this.env = env
  }

  open(output) {
    const failed = error => output.exit(`dopt did not start (${error.code})`)
    try {
      // Detached, so that Ctrl-C for the host is not one for dopt. It ends when its stdin does.
      const child = spawn(this.argv[0], this.argv.slice(1), {
        env: { ...process.env, ...this.env, DOPT_HOME: this.home },
        stdio: ['pipe', 'pipe', 'ignore'],
        detached: process.platform !== 'win32',
        windowsHide: true,
      })
      child.on('error', failed)
      child.on('close', (code, signal) => output.exit(`dopt ended (${signal ?? code})`))
      child.stdin.on('error', () => {}) // `close` tells of it
      child.stdout.setEncoding('utf8').on('data', output.text)
      for (const each of /** @type {any[]} */ ([child, child.stdin, child.stdout])) each.unref?.()
      return child
    } catch (error) {
      queueMicrotask(() => failed(error))
      return undefined
    }
  }

  write(child, text) {
    child?.stdin.write(text)
  }

  end(child) {
    child?.stdin.end()
  }

  log(message, error) {
    return record(FILES, this.home, message, error)
  }
}
