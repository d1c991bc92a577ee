// Stands in for `dopt bridge`. It echoes each event with its own pid, after doing what the event's `act` says.
import { createInterface } from 'node:readline'

console.log('a greeting that is not JSON')
createInterface({ input: process.stdin }).on('line', line => {
  const event = JSON.parse(line)
  const reply = () => console.log(JSON.stringify({ ...event, pid: process.pid, late: event.deadline < Date.now() / 1000 }))
  if (event.act === 'crash') {
    console.error('PRIVATE text on stderr')
    process.exit(3)
  }
  if (event.act === 'slow') setTimeout(reply, event.ms)
  else reply()
})
