"""The entry point of the `teamgraph` command."""

import sys


def main() -> None:
    # Every agent keeps a bridge running, so it goes without the command-line framework's memory.
    if sys.argv[1:] == ["mcp"]:
        from teamgraph_cli.bridge import relay

        relay.main()
    else:
        from teamgraph_runtime.startup import lasting_imports

        with lasting_imports():
            from teamgraph_cli import app

            command = app.build(*sys.argv[1:2])
        app.run(command)
