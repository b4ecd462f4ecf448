"""Tells a person, by an HTTP call, that something waits for them."""
