"""The entry point of the `teamgraph` command."""

import sys

from teamgraph_runtime.startup import gc_frozen_imports


def main() -> None:
    # Every agent keeps a bridge running, so it goes without the command-line framework's memory.
    if sys.argv[1:] == ["mcp"]:
        from teamgraph_cli.bridge import relay

        relay.main()
    with gc_frozen_imports():
        from teamgraph_cli import app

        command = app.build(next((word for word in sys.argv[1:] if not word.startswith("-")), ""))
    app.run(command)
