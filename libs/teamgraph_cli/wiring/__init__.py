"""Connecting agent clients to Teamgraph through their own settings files, and undoing that."""
