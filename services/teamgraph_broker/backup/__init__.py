"""Backup and restore of each project's coordination state."""
