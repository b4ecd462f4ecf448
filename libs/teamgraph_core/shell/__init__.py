"""Parses Bash command lines, for the guard and for the proofs of checks."""
