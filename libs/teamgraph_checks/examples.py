"""Turns a check's `bad` or `good` example into a change."""

import re
from collections.abc import Sequence

from teamgraph_checks.change import Change
from teamgraph_checks.diffs import file_change
from teamgraph_core.paths import expand_braces, glob_parts

_WILDCARD = re.compile(r"\[[^\]]+\]|[*?]+")


def new_file(path: str, text: str) -> Change:
    """Return a change that adds one file."""
    return Change("merge", [file_change(path, "", text)], read_file={path: text}.get)


def sample_path(globs: Sequence[str]) -> str:
    """Return a path in the shape of the first glob, such as `src/example.py` for `src/**/*.py`."""
    glob = next((glob for glob in globs if not glob.startswith("!")), "**")
    names = [_WILDCARD.sub("example", part) for part in glob_parts(expand_braces(glob)[0]) if part != "**"]
    is_file = bool(names) and "." in names[-1].lstrip(".")
    return "/".join(names if is_file else [*names, "example"])
