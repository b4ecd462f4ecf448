"""Backs up the data of all services."""
