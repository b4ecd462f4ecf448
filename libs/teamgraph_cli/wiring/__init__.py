"""Connects agent clients to Teamgraph through their own settings files, and undoes that."""
