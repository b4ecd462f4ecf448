"""`teamgraph mcp`: MCP on standard streams, relayed to the gateway with the right token."""
