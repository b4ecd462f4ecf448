"""Queues questions for each expert, and delivers the answers."""
