"""Notes: their links, their validity and the journal."""
