"""Asks the model whether a change breaks a rule."""
