"""Capture: conversations and activity go to disk, redacted, and from there to the deployment."""
