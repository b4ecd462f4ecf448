"""A run's worktree: whose it is, what is put into it, what is kept of it, and its removal."""
