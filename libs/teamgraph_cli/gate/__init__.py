"""`teamgraph gate`: reads a change from git, and reports what the rules say of it."""
