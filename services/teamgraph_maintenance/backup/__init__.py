"""Backups, restores and forgetting a project: what concerns all the data at once."""
