"""The second brain: notes, links, validity and the journal."""
