"""Finds the commands that set up, test and lint a repository, and tries them as a run would meet them."""
