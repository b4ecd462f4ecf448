"""The roster, and who is online."""
