"""Proves and runs the checks of rules. Memory and the command share it, so that they judge a change alike."""
