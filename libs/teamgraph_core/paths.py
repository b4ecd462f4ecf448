"""Repository-relative paths, and the globs that select them."""

import posixpath
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from teamgraph_core.errors import Invalid


def repo_relative(path: str) -> str:
    """The plain form of a path inside the repository. Raises Invalid for one that leaves it."""
    plain = posixpath.normpath(path.replace("\\", "/"))
    has_drive = plain[1:3] == ":/" and plain[0].isascii() and plain[0].isalpha()
    if plain.startswith(("/", "../", "~/")) or plain in (".", "..") or has_drive or "\0" in plain:
        raise Invalid(f"{path[:200]!r} is not a path inside the repository: give one relative to its root")
    return plain


def matches(path: str, glob: str) -> bool:
    """Whether a glob selects a path or one of its folders.

    `*`, `?` and `[...]` stay within a name, and `**` spans folders. A glob starts at the repository's root,
    except that a lone wildcard name such as `*.py` matches at any depth.
    """
    pattern = glob_parts(glob)
    return bool(pattern) and _selects(pattern, path.split("/"))


def glob_parts(glob: str) -> list[str]:
    """One pattern for each name, from the repository's root."""
    parts = [part for part in glob.split("/") if part not in ("", ".")]
    is_lone_wildcard = len(parts) == 1 and not glob.startswith(("/", "./")) and "*" in glob
    return ["**", *parts] if is_lone_wildcard else parts


def selected(path: str, globs: Iterable[str]) -> bool:
    """Whether a list of globs selects a path. The last match decides, and a leading `!` deselects."""
    verdict = False
    for glob in globs:
        if matches(path, glob.removeprefix("!")):
            verdict = not glob.startswith("!")
    return verdict


def may_match_below(folder: str, glob: str) -> bool:
    """Whether a glob could select the folder or any path below it. The root is the empty folder."""
    for name, part in zip(filter(None, folder.split("/")), glob_parts(glob), strict=False):
        if part == "**":
            break
        if name != part and not fnmatchcase(name, part):
            return False
    return True


def _selects(pattern: Sequence[str], names: Sequence[str]) -> bool:
    # Tracking every reachable depth at once keeps a pattern with many `**` from backtracking.
    depths = {0}
    for part in pattern:
        if part == "**":
            depths = set(range(min(depths), len(names) + 1))
        else:
            # Equality first, because web frameworks name real folders `[id]`.
            depths = {d + 1 for d in depths if d < len(names) and (names[d] == part or fnmatchcase(names[d], part))}
        if not depths:
            return False
    return True
