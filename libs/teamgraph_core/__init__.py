"""What clients and services both need, on the standard library alone."""
