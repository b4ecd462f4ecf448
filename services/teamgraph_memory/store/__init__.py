"""The graph store: one port, with an adapter for each database."""
