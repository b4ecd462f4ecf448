"""Backs up, restores and forgets data across all services."""
