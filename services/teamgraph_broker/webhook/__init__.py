"""Calls a webhook when something waits for a person."""
