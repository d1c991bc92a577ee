// Does what a person at OpenCode's front end would do. `typed` is {call id: what is typed while it runs}.
export const Person = async ({ client }, { typed = {}, stops }) => ({
  async 'tool.execute.before'({ sessionID: id, callID }) {
    for (const text of typed[callID] ?? []) {
      await client.session.prompt({ path: { id }, body: { noReply: true, parts: [{ type: 'text', text }] } })
    }
    if (callID === stops) setTimeout(() => client.session.abort({ path: { id } }), 2500)
  },
})
