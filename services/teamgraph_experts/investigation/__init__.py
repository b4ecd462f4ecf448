"""Investigates one question."""
