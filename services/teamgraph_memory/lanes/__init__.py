"""Routing a text to the lane that knows most about it."""
