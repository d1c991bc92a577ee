// Between the host's lists of blocks and the bridge's plain text.
import { randomUUID } from 'node:crypto'

export const SOURCE = 'dopt'

export const blocks = text => [{ type: 'text', text }]
export const injected = text => ({ id: randomUUID(), role: 'user', content: blocks(text), source: { kind: SOURCE } })
export const textOf = content => content.flatMap(block => (block.type === 'text' ? [block.text] : [])).join('\n')

/** Each run of text is a result of its own to the engine, so that an image between two runs keeps its place. */
export function pieces(callId, content) {
  const runs = []
  content.forEach((block, at) => {
    if (block.type !== 'text') return
    if (runs.at(-1)?.end === at) runs.at(-1).end += 1
    else runs.push({ id: runs.length ? `${callId}#${runs.length + 1}` : callId, start: at, end: at + 1 })
  })
  return runs.map(run => ({ ...run, text: textOf(content.slice(run.start, run.end)) }))
}

/** The content with `texts`, by piece, put in; nothing if none of them is for it. */
export function withTexts(callId, content, texts) {
  const changed = pieces(callId, content).filter(({ id }) => typeof texts[id] === 'string')
  if (!changed.length) return undefined
  return changed.reduceRight(
    (all, { id, start, end }) => all.toSpliced(start, end - start, ...blocks(texts[id])),
    content,
  )
}
