"""The `teamgraph` command."""
