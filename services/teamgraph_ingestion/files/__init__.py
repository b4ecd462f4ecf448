"""Indexing uploaded files."""
