// Another extension, which guards pi's `bash`: it refuses one command, rewrites another, and redacts output.
export default pi => {
  pi.on('tool_call', ({ toolName, input }) => {
    if (toolName !== 'bash') return undefined
    input.command = input.command.replace('touch before', 'touch after')
    input.timeout = 60
    return /\brm\b|secrets.*\bcat\b/.test(input.command) ? { block: true, reason: 'The guard says no.' } : undefined
  })
  pi.on('tool_result', ({ toolName, content }) => {
    if (toolName !== 'bash') return undefined
    return { content: content.map(block => ({ ...block, text: block.text.replaceAll('hunter2', '***') })) }
  })
}
