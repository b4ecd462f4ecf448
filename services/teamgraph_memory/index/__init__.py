"""The search index: derived from the graph store, kept by each replica, and safe to delete."""
