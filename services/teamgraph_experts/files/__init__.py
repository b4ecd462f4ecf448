"""A project's files as an expert may see them, and the read-only commands over them."""
