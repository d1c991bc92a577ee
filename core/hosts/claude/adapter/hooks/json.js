// Reads and writes the body of a request without parsing or writing again the messages that the last one had. No I/O.

const OPENING = '"messages":['

const texts = new WeakMap() // each message as JSON

/** Messages that begin the request as they began `earlier` are the very same objects. */
export function parseBody(text, earlier = []) {
  const start = text.indexOf(OPENING) + OPENING.length
  const head = text.slice(0, start)
  if (!/^\{[^{[]*"messages":\[$/.test(head)) return JSON.parse(text) // it may be a field of something else
  let [count, at] = [0, start]
  for (; count < earlier.length; count++) {
    const known = textOf(earlier[count])
    if (text[at + known.length] !== ',' || text.slice(at, at + known.length) !== known) break
    at += known.length + 1
  }
  const body = JSON.parse(head + text.slice(at))
  return { ...body, messages: [...earlier.slice(0, count), ...body.messages] }
}

export function writeBody(body) {
  const fields = Object.entries(body).flatMap(([name, value]) => {
    if (name === 'messages') return `${OPENING}${value.map(textOf).join()}]`
    return value === undefined ? [] : `${JSON.stringify(name)}:${JSON.stringify(value)}`
  })
  return `{${fields.join()}}`
}

function textOf(message) {
  if (!texts.has(message)) texts.set(message, JSON.stringify(message))
  return texts.get(message)
}
