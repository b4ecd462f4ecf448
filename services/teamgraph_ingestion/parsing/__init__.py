"""Pure functions from a path and its text to chunks, symbols, imports and calls."""
