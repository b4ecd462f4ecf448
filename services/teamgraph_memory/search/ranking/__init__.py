"""Scores the candidates, merges the families into one order, and decides what is relevant."""
