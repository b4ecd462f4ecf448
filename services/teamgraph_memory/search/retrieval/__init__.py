"""Finds what matches a query in the index: by keyword, by vector, by name and through the graph."""
