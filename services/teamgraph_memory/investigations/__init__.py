"""What experts have found out, and how."""
