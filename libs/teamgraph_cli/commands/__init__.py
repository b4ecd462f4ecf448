"""One module for each group of commands. Each has an `app`, and an entry in `teamgraph_cli.app`."""
