"""Channels: shared discussions whose posts wake only those who are mentioned."""
