"""Calls to memory that are stored with the change that causes them, and made until they succeed."""
