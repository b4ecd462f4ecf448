"""Memory's chores in the maintenance cycle. Each does one page a call, and is safe to repeat."""
