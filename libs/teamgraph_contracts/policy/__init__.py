"""The team policy: the content of `teamgraph.toml`."""
