"""One module for each group of commands. Each has an `app`, and its commands are listed in `teamgraph_cli.app`."""
