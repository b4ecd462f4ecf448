"""Reads the rules that a team already has, shows rules, and writes them to `teamgraph.toml`."""
