"""What the tool calls and results of each host look like."""
