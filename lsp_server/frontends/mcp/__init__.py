"""`claimant mcp`: the operations as MCP tools. Must not know what any of them does."""
