"""Memory's chores in the maintenance cycle. Each handles one page per call, and is safe to repeat."""
