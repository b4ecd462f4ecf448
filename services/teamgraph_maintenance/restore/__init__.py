"""Replaces the data of all services with an archive's."""
