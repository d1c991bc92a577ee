// What all formats of a request have in common: messages become the engine's items, and take its edits. No I/O.

/**
 * @typedef {import('dopt-wire').Item} Item
 * @typedef {import('dopt-wire').ItemEdit & { tool?: string, mark?: object }} Edit With a call's other name, a cache mark.
 * @typedef {object} Format
 * @property {(message: any) => Item[]} items A result need not name its tool and arguments.
 * @property {(message: any, edits: Edit[]) => any[]} edited What replaces a message, given an edit for each item.
 */

/** @param {Format} format */
export function itemsOf(format, messages) {
  const calls = new Map()
  return messages.flatMap(format.items).map(item => {
    if (item.kind === 'call') calls.set(item.call_id, item)
    const call = item.kind === 'result' && calls.get(item.call_id)
    return call ? { ...item, tool: call.tool, arguments: call.arguments } : item
  })
}

/**
 * The messages in another form; the very same list if no edit changes it. `position` is that of their first item.
 * @param {Format} format
 */
export function editedMessages(format, messages, edits, position = 0) {
  const edited = messages.flatMap(message => {
    const own = format.items(message).map(() => edits[position++] ?? {})
    return own.some(edit => Object.keys(edit).length) ? format.edited(message, own) : [message]
  })
  return isSameList(edited, messages) ? messages : edited
}

/** Whether the model has answered before. */
export const hasHistory = items => items.some(({ kind }) => kind === 'answer' || kind === 'call')

export const isSameList = (one, other) => one.length === other.length && one.every((each, at) => each === other[at])

/** Whether a tool of the host's list goes out. `isOurs`: it is one of dopt's. */
export function stays(name, isOurs, { own = [], hide = [] }) {
  return isOurs ? own.some(tool => tool.name === name) : !hide.includes(name)
}

export const injectedTexts = edits => edits.flatMap(edit => edit.append ?? []).map(each => each.text)

/** Providers take content as a list of blocks, or as a string that stands for one block of text. */
export const blocksOf = content => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []))

export const textOf = content =>
  blocksOf(content)
    .flatMap(block => block.text ?? [])
    .join('\n')

/** The fields of a result's item that tell of its content. */
export function resultOf(content) {
  return { text: textOf(content), has_media: blocksOf(content).some(block => block.text === undefined) }
}

/** Content of the same shape that holds only `text`. */
export function withText(content, text) {
  return typeof content === 'string' ? text : [{ ...content.at(-1), text }]
}

/** A model's arguments need not be valid JSON. */
export function parsed(json) {
  try {
    return JSON.parse(json)
  } catch {
    return json
  }
}
