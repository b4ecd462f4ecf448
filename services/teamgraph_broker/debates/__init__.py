"""Debates, from the proposals to the verdict."""
