"""Asks git, without changing anything, which files a command would change."""

from teamgraph_core.workspace.git import try_git

QUERY_TIMEOUT_S = 3
_SETTINGS = ("-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "-c", "diff.relative=false")


def query_git(folder: str, *arguments: str, separator: str = "\0") -> list[str] | None:
    """Return the entries that git prints, or None if it fails or is slow. The caller must then assume the worst."""
    output = try_git(folder, *_SETTINGS, *arguments, variables={"LC_ALL": "C"}, timeout_s=QUERY_TIMEOUT_S)
    return None if output is None else [entry for entry in output.split(separator) if entry]
