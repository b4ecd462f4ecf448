"""Repository-relative paths, and the globs that select them."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import pairwise

from teamgraph_core.errors import Invalid

MAX_ALTERNATIVES = 256
# A set comes first and is passed over, so `[{]` and `[,]` stand for those characters.
_BRACE_SYNTAX = r"\[[^/\]]+\]|[{,}]"


def nfc(text: str) -> str:
    """Return the composed Unicode form, in which paths and patterns are compared. macOS often decomposes `é`."""
    if text.isascii():
        return text
    import unicodedata  # Late, because the hook rarely needs it.

    return unicodedata.normalize("NFC", text)


def repo_relative(path: str) -> str:
    """Return the normal form of a path inside the repository. Raises Invalid for one that leaves it."""
    plain = posixpath.normpath(path.replace("\\", "/"))
    has_drive = plain[1:3] == ":/" and plain[0].isascii() and plain[0].isalpha()
    if plain.startswith(("/", "../", "~/")) or plain in (".", "..") or has_drive or "\0" in plain:
        raise Invalid(f"{path[:200]!r} is not a path inside the repository: give one relative to its root")
    return plain


def matches(path: str, glob: str) -> bool:
    """Return whether a glob selects a path or one of its folders.

    `*`, `?` and `[...]` stay within a name, `**` spans folders, and `{a,b}` is either. A glob starts at the
    repository's root, except that a lone wildcard name such as `*.py` matches at any depth.
    """
    names = nfc(path).split("/")
    return any(pattern and _selects(pattern, names) for pattern in _patterns(glob))


def matches_name(name: str, glob: str) -> bool:
    """Match a whole string, as `find -name` and `grep --include` do: here `*` spans slashes too."""
    return any(fnmatchcase(nfc(name), each) for each in expand_braces(nfc(glob)))


def expand_braces(glob: str) -> list[str]:
    """Expand `*.{txt,csv}` to `*.txt` and `*.csv`. Braces may nest, and those without a comma are plain characters.

    Raises Invalid for more than `MAX_ALTERNATIVES` results.
    """
    expanded, pending = [], [glob]
    while pending:
        current = pending.pop()
        if alternatives := _expand_one_group(current):
            pending += reversed(alternatives)
        else:
            expanded.append(current)
        if len(expanded) + len(pending) > MAX_ALTERNATIVES:
            raise Invalid(f"{glob[:80]!r} stands for more than {MAX_ALTERNATIVES} globs: use a wildcard, or split it")
    return list(dict.fromkeys(expanded))


def split_outside_braces(text: str) -> list[str]:
    """Split a list such as `docs, *.{c,h}` at the commas that separate its globs."""
    depth, cuts = 0, [-1]
    for mark in re.finditer("[{,}]", text):
        if mark[0] == "{":
            depth += 1
        elif mark[0] == "}":
            depth = max(0, depth - 1)
        elif depth == 0:
            cuts.append(mark.start())
    return [text[start + 1 : end] for start, end in pairwise([*cuts, len(text)])]


def require_usable_globs(key: str, globs: Iterable[str]) -> None:
    """Raise Invalid, naming the key and the fix, for a glob that can select nothing in any repository."""
    for glob in globs:
        if "\\" in glob:
            raise Invalid(
                f"{key}: {glob[:80]!r} holds a backslash. Separate folders with forward slashes, "
                "and write a special character in brackets, as in `[*]`"
            )
        try:
            alternatives = expand_braces(glob.removeprefix("!"))
        except Invalid as error:
            raise Invalid(f"{key}: {error.message}") from None
        if any(".." in each.split("/") or each.startswith("~/") for each in alternatives):
            raise Invalid(f"{key}: {glob[:80]!r} leaves the repository. Give a glob relative to its root")


def glob_parts(glob: str) -> list[str]:
    """Split a glob whose braces are expanded into one pattern for each name, from the repository's root."""
    parts = [part for part in nfc(glob).split("/") if part not in ("", ".")]
    is_lone_wildcard = len(parts) == 1 and not glob.startswith(("/", "./")) and "*" in glob
    return ["**", *parts] if is_lone_wildcard else parts


def selected(path: str, globs: Iterable[str]) -> bool:
    """Return whether a list of globs selects a path. The last match decides, and a leading `!` deselects."""
    is_selected = False
    for glob in globs:
        if matches(path, glob.removeprefix("!")):
            is_selected = not glob.startswith("!")
    return is_selected


def may_match_below(folder: str, glob: str) -> bool:
    """Return whether a glob could select the folder or any path below it. The root is the empty folder."""
    names = [name for name in nfc(folder).split("/") if name]
    return any(_may_select_below(pattern, names) for pattern in _patterns(glob))


@lru_cache(maxsize=1024)
def _patterns(glob: str) -> list[list[str]]:
    return [glob_parts(each) for each in expand_braces(glob)]


def _expand_one_group(glob: str) -> list[str]:
    """Expand the first outermost pair of braces that holds a comma. Return nothing if there is none."""
    if "{" not in glob:
        return []
    # A group is the positions of its opening brace, its commas and its closing brace.
    unclosed: list[list[int]] = []
    groups = []
    for mark in re.finditer(_BRACE_SYNTAX, glob):
        if mark[0] == "{":
            unclosed.append([mark.start()])
        elif mark[0] == "," and unclosed:
            unclosed[-1].append(mark.start())
        elif mark[0] == "}" and unclosed:
            groups.append([*unclosed.pop(), mark.start()])
    edges = min((group for group in groups if len(group) > 2), default=[])
    return [glob[: edges[0]] + glob[start + 1 : end] + glob[edges[-1] + 1 :] for start, end in pairwise(edges)]


def _may_select_below(pattern: Sequence[str], names: Sequence[str]) -> bool:
    for name, part in zip(names, pattern, strict=False):
        if part == "**":
            break
        if not _matches_part(name, part):
            return False
    return True


def _selects(pattern: Sequence[str], names: Sequence[str]) -> bool:
    # Tracking every reachable depth at once keeps a pattern with many `**` from backtracking.
    depths = {0}
    for part in pattern:
        if part == "**":
            depths = set(range(min(depths), len(names) + 1))
        else:
            depths = {d + 1 for d in depths if d < len(names) and _matches_part(names[d], part)}
        if not depths:
            return False
    return True


def _matches_part(name: str, part: str) -> bool:
    # Equality counts, because web frameworks name real folders `[id]`. A plain name needs no compiled pattern.
    return name == part or (("*" in part or "?" in part or "[" in part) and fnmatchcase(name, part))
