"""Removes a session or a whole project, from every feature that holds a part of it."""
