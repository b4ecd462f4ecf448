"""Captures conversations and activity: they go to disk, redacted, and from there to the deployment."""
