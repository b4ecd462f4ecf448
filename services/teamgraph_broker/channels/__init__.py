"""Channels: talk that costs a reader nothing until it is read."""
