"""`teamgraph doctor`: tries each link between an agent and its memory, and names the fix for one that is broken."""
