"""Deletes a project from all services."""
