"""The cycle that keeps each project's graph healthy, and its reports."""
