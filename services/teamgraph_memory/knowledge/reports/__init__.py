"""Queries and reports over the whole of the knowledge."""
