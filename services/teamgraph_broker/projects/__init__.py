"""Projects and their policies."""
