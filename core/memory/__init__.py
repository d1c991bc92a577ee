"""The workspace's notes: a markdown file, and an index of it for recall."""
