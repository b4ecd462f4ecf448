"""This installation of Teamgraph: how to start it again, and its bytecode."""

import compileall
import sys

import teamgraph_core
import teamgraph_hook

# -P keeps the modules of whatever repository we are in off the path.
PYTHON_MODULE = (sys.executable, "-P", "-m")
TEAMGRAPH = (*PYTHON_MODULE, "teamgraph_cli")


def compile_hooks() -> None:
    """Write the hook's bytecode. Some installers do not, and a hook that may not would compile itself on every call."""
    for package in (teamgraph_hook, teamgraph_core):
        compileall.compile_dir(package.__path__[0], quiet=2)
