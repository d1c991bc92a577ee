// Applies one batch of ageing to the history. Pure: rows in, rows out.
//
// `rows` is the host's list, one for each content block. A row handed back with its `handle` stays whole, with its
// thinking and with whatever rode behind it unlisted: a message typed mid-turn, a skill's body, a nested instruction
// file. A row without one is made anew from its text and tool blocks. `sent` is the same history as the model gets it,
// which shows the unlisted parts.

const REBUILDABLE = ['text', 'tool_use', 'thinking', 'redacted_thinking']

// Gives the calls and the notes that were left as they were, and `messages` unless that is all of them.
export function rebuild(rows, sent, { results = {}, calls = {}, notes = [] }) {
  const parts = align(rows, sent)
  // What cannot be made anew keeps its thinking, so nothing before it may change.
  const fixed = parts.findLastIndex(part => part.role === 'assistant' && !part.blocks.every(isRebuildable)) + 1
  const done = new Set()
  const sought = new Set(notes), shrunk = new Set()
  for (const [index, part] of parts.entries()) {
    if (part.role !== 'user') continue
    const ids = part.rows.flatMap(resultsOf).map(result => result.tool_use_id)
    part.side = index >= fixed && ids.length ? sideText(part) : undefined
    part.anew = part.side !== undefined && ids.some(id => id in results)
    // A later copy may read the same, so each one found answers for one note, whether or not it can be changed.
    let unread = sought.size ? allText(part) : ''
    for (const note of sought) {
      if (!unread.includes(note.old)) continue
      unread = unread.replace(note.old, '')
      sought.delete(note)
      if (!part.side?.includes(note.old)) continue
      Object.assign(part, { anew: true, side: part.side.replace(note.old, () => note.new) })
      shrunk.add(note)
    }
    if (part.anew) for (const id of ids) done.add(id)
  }
  const left = {
    skipped: Object.keys(results).filter(id => !done.has(id)),
    skipped_notes: notes.filter(note => !shrunk.has(note)).map(note => note.old),
  }
  if (!done.size) return left

  const messages = parts.flatMap((part, index) => {
    if (part.role === 'user') return userRows(part, results)
    if (index < fixed) return part.rows
    return (!parts[index + 1]?.anew && withoutThinking(part)) || assistantRow(part, id => done.has(id) && calls[id])
  })
  return { ...left, messages }
}

const isRebuildable = block => REBUILDABLE.includes(block.type)
const resultsOf = row => row.toolResults ?? []
const blocksOf = content => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []))
const textOf = blocks => blocks.flatMap(block => (block.type === 'text' ? block.text : [])).join('\n')
const allText = ({ blocks }) => textOf(blocks.flatMap(block => [block, ...blocksOf(block.content)]))

// Each sent message, with the rows that it was made from.
function align(rows, sent) {
  const parts = sent.map(({ role, content }) => ({ role, blocks: blocksOf(content), rows: [] }))
  const places = new Map()
  parts.forEach((part, index) => part.blocks.forEach(block => block.type === 'tool_use' && places.set(block.id, index)))
  let answer = -1 // the assistant message that the rows have reached
  let unseen = '' // of its prose
  let empty = [] // thinking, which belongs to the message of the next row
  const reach = index => {
    if (index !== answer) unseen = textOf(parts[(answer = index)].blocks)
  }
  const hasProse = text => {
    const at = unseen.indexOf(text)
    if (at >= 0) unseen = unseen.slice(at + text.length)
    return at >= 0
  }

  for (const row of rows) {
    const text = row.text.trim()
    if (row.role === 'user') {
      const index = 1 + (places.get(resultsOf(row)[0]?.tool_use_id) ?? answer)
      if (parts[index]?.role !== 'user') throw new Error('a message is not where it was sent')
      parts[index].rows.push(row)
      continue
    }
    if (row.toolUses.length) {
      if (!places.has(row.toolUses[0].tool_use_id)) throw new Error('a call is not where it was sent')
      reach(places.get(row.toolUses[0].tool_use_id))
    } else if (!text) {
      empty.push(row)
      continue
    } else if (!hasProse(text)) {
      const following = parts.findIndex((part, index) => index > answer && part.role === 'assistant')
      if (!textOf(parts[following]?.blocks ?? []).includes(text)) continue // shown but never sent, as an API error is
      reach(following)
      hasProse(text)
    }
    parts[answer].rows.push(...empty, row)
    empty = []
  }
  return parts
}

// A step that does not change keeps the handles of its calls, since a hook's note may ride behind one.
function withoutThinking({ rows, blocks }) {
  const kept = rows.filter(row => row.text.trim() || row.toolUses.length)
  const isOneRowEach = rows.length === blocks.length
  return isOneRowEach && kept.some(row => row.toolUses.length) && kept
}

function assistantRow({ blocks }, stubOf) {
  const uses = blocks.filter(block => block.type === 'tool_use')
  const toolUses = uses.map(({ id, name, input }) => ({ tool_use_id: id, tool: name, input: stubOf(id) || input }))
  const text = textOf(blocks)
  return text || toolUses.length ? [{ role: 'assistant', text, toolUses }] : []
}

function userRows(part, results) {
  if (!part.rows.length) return [{ role: 'user', text: textOf(part.blocks), toolUses: [] }] // a hook's feedback, say
  if (!part.anew) return part.rows
  const toolResults = part.rows.flatMap(resultsOf).map(({ tool_use_id, text, isError }) => {
    return { tool_use_id, isError, text: results[tool_use_id] ?? text }
  })
  return [{ role: 'user', text: part.side, toolUses: [], toolResults }, ...promptsOf(part)]
}

const promptsOf = part => part.rows.filter(row => !resultsOf(row).length)

// What was sent beside a step's results, up to the next prompt: as blocks of its own, or folded in after a result's
// own text. Undefined if there is more than text, or if the two cannot be told apart.
function sideText(part) {
  const own = new Map(part.rows.flatMap(resultsOf).map(result => [result.tool_use_id, result.text.trim()]))
  const prompt = promptsOf(part)[0]?.text.trim()
  const texts = []
  for (const block of part.blocks) {
    if (block.type === 'text') {
      if (block.text.trim() && prompt?.startsWith(block.text.trim())) break
      texts.push(block.text)
      continue
    }
    const inner = blocksOf(block.content)
    if (block.type !== 'tool_result' || inner.some(each => each.type !== 'text')) return undefined
    const whole = textOf(inner).trim()
    const result = own.get(block.tool_use_id)
    if (result === undefined || !whole.startsWith(result)) return undefined
    texts.push(whole.slice(result.length).trim())
  }
  return texts.filter(Boolean).join('\n')
}
