"""Vectors for what memory already holds, made in the background."""
