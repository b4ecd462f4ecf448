"""The only reader and writer of the graph, and search over it."""
