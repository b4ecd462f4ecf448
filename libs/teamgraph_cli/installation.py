"""This installation of Teamgraph: how to start it again, and its bytecode."""

import sys

# -P keeps the modules of whatever repository we are in off the path.
TEAMGRAPH = (sys.executable, "-P", "-m", "teamgraph_cli")


def compile_hooks() -> None:
    """Some installers write no bytecode. A hook that may not write it either would compile itself on every call."""
    import compileall

    import teamgraph_core
    import teamgraph_hook

    for package in (teamgraph_hook, teamgraph_core):
        compileall.compile_dir(package.__path__[0], quiet=2)
