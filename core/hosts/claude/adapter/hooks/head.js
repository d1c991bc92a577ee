// A lighter head: tools that wait behind the host's own tool search, and the parts of its opening messages that the
// engine may hold back.
import { loopOf, tell } from './loops.js'

const NAMES_OPENING = /^The following deferred tools .*$/m
const PARTS = {
  system_prompt: 'system prompt',
  system_tools: 'tools',
  mcp_tools: 'MCP',
  mcp_instructions: 'MCP',
  skills: 'skills',
  custom_agents: 'skills',
  memory_files: 'instruction files',
}

const mcpTools = new Set() // that wait behind the tool search
const instructions = new Set() // of MCP servers, as the host words them
const listings = new Set() // of skills and agents
let hasAttachmentHooks = false
let deferred = [] // the names of the host's tools that wait

export function registerHead(on) {
  on('tool.describe', async (_$, e, next) => {
    const answer = await next(e)
    if (e.mcpServer && answer.isDeferred) mcpTools.add(e.tool)
    return deferred.includes(e.tool) ? { ...answer, isDeferred: true } : answer
  })
}

/** Only where requests can be edited: under an organisation's guard the host would warn that it skips these. */
export function registerAttachments(on) {
  if (hasAttachmentHooks) return
  hasAttachmentHooks = true
  on('prompt.attachment', { type: 'deferred_tools_delta' }, async (_$, e, next) => {
    const answer = await next(e)
    return answer.text ? { ...answer, text: withOurNames(loopOf(e.agentId), answer.text) } : answer
  })

  on('prompt.attachment', { type: /^(mcp_instructions_delta|skill_listing|agent_listing_delta)$/ }, async (_$, e, next) => {
    const answer = await next(e)
    const seen = e.type === 'mcp_instructions_delta' ? instructions : listings
    if (answer.text) seen.add(answer.text)
    return answer
  })
}

export async function chooseDeferred($, loop) {
  const ask = async () => {
    const tools = (await $.tool.list()).flatMap(({ name, mcp }) => (mcp ? [] : { name }))
    if (!loop.can?.add_tools) await tell($, loop, 'notice', { topic: 'defer', text: 'it needs the tool search, which is off' })
    return loop.can?.add_tools ? (await tell($, loop, 'defer', { tools })).defer : []
  }
  deferred = (await ask().catch(() => [])) ?? []
  if (deferred.length) await $.ui.invalidate('tool.describe') // the host has already asked once, to size its context
}

// The host would name a tool that a mod has deferred only from the second request on.
function withOurNames(loop, text) {
  if (!loop || loop.hasNamedDeferred) return text
  loop.hasNamedDeferred = true
  const listed = text.split('\n')
  const missing = deferred.filter(name => loop.offered.has(name) && !listed.includes(name))
  return text.replace(NAMES_OPENING, opening => [opening, ...missing].join('\n'))
}

/** Those of a text of the host's. A server that has a tool up front keeps its instructions there too. */
export function sectionsIn(text, tools) {
  const sections = [...listings].flatMap(listing => (text.includes(listing) ? { name: 'listing', text: listing } : []))
  for (const all of instructions) {
    if (!text.includes(all)) continue
    const headings = [...all.matchAll(/^## (.+)\n/gm)].filter(([, name]) => isServer(name))
    for (const [at, { 0: heading, 1: name, index }] of headings.entries()) {
      const prefix = prefixOf(name)
      const own = all.slice(index + heading.length, headings[at + 1]?.index).trim()
      const isUpFront = tools.some(tool => tool.name.startsWith(prefix) && !tool.defer_loading)
      // What follows the last heading that is known may hold the instructions of a server with no tools.
      if (!isUpFront && !/^## /m.test(own)) sections.push({ name, tool_prefix: prefix, text: own })
    }
  }
  return sections
}

const prefixOf = server => `mcp__${server.replace(/[^\w-]/g, '_')}__`
const isServer = name => [...mcpTools].some(tool => tool.startsWith(prefixOf(name)))

/** The tokens of each part of the head, by the host's own estimate. */
export async function headParts($) {
  const { categories = [] } = (await $.session.usage({ breakdown: 'summary' })).context.breakdown ?? {}
  const parts = {}
  for (const { id, tokens } of categories) if (PARTS[id]) parts[PARTS[id]] = (parts[PARTS[id]] ?? 0) + tokens
  return parts
}
