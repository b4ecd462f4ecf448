"""The gateway service: MCP, the HTTP API and the dashboard, in front of the bus."""
