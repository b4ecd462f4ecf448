"""Backup archives: the file format, and the transfer to and from a deployment."""
