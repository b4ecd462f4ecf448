"""Turns ranked nodes into the hits that a reader sees."""
