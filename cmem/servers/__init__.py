"""`Memory` for other programs: over HTTP, and over MCP."""
