// Does what a person at OpenCode's front end, or another plugin, would do. `typed` is {call id: what is typed while it runs}.
export const Person = async ({ client }, { typed = {}, stops, redacts, blocks }) => ({
  'chat.message'() {
    if (blocks) throw new Error('This prompt is blocked.')
  },

  // Only in the request: the host still stores the secret.
  'experimental.chat.messages.transform'(_, { messages }) {
    for (const part of redacts ? messages.flatMap(message => message.parts) : []) {
      if (part.state?.output) part.state.output = part.state.output.replaceAll(redacts, 'REDACTED')
    }
  },

  async 'tool.execute.before'({ sessionID: id, callID }) {
    for (const text of typed[callID] ?? []) {
      await client.session.prompt({ path: { id }, body: { noReply: true, parts: [{ type: 'text', text }] } })
    }
    if (callID === stops) setTimeout(() => client.session.abort({ path: { id } }), 2500)
  },
})
