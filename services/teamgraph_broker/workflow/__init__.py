"""Runs: one change on its way through the steps of a workflow."""
