"""Upkeep, driven through the operations of the other services."""
