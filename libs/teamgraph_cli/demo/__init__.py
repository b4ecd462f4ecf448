"""Six scripted MCP clients take one change through the ten steps, on the real stack."""
