"""A node and its neighbours, for a person who walks the graph."""
