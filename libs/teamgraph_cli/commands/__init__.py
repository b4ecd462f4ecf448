"""One module for each group of commands. Each has an `app`, which `teamgraph_cli.app` finds."""
