"""MCP and HTTP in front of the bus: authenticate, validate, forward."""
