"""Durable inboxes: requests, responses and notices."""
