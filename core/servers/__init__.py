"""Ways in for other programs: the bridge, MCP and the HTTP API."""
