"""Reads changes from a git repository. It runs none of the repository's code."""
