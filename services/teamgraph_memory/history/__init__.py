"""The tracked branch's commits: storing them, and what they tell of a file."""
