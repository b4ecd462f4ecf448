"""Imports the sessions that agent clients kept on this machine before the hooks captured any."""
