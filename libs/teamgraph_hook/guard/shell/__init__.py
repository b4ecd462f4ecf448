"""Reads a command line, without running it, for the files that it would access."""
