"""The entry point of the `teamgraph` command."""

import sys


def main() -> None:
    # Every agent keeps a bridge running, so it goes without the command-line framework's memory.
    if sys.argv[1:] == ["mcp"]:
        from teamgraph_cli.bridge.relay import main as run
    else:
        from teamgraph_cli.app import main as run
    run()
