"""Exclusive, leased reservations of files."""
