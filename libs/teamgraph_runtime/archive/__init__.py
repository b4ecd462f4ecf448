"""Backup archives: the file, and moving one out of or into a deployment."""
