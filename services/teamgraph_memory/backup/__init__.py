"""Memory's part in backups: the graph, read and written through the store port alone."""
