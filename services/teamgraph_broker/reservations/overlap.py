"""Whether two globs can select the same file. The broker cannot list the files, and some do not exist yet."""

import re
from fnmatch import fnmatchcase
from functools import cache

from teamgraph_core.paths import glob_parts, matches

_WILDCARD = re.compile(r"\*|\?|\[.[^\]]*\]")
_HAS_EXTENSION = re.compile(r".+\.[^*]+")


def overlap(first: str, second: str) -> bool:
    """In doubt they do, except that a wildcard is not taken to pass through a folder named like a file."""
    left, right = glob_parts(first), glob_parts(second)
    left, right = ([*parts, "**"] if not _HAS_EXTENSION.fullmatch(parts[-1]) else parts for parts in (left, right))

    @cache
    def meet(i: int, j: int) -> bool:
        if i == len(left) or j == len(right):
            return set(left[i:] + right[j:]) <= {"**"}
        if "**" in (left[i], right[j]):
            return meet(i + 1, j) or meet(i, j + 1)
        # One may end in a name with an extension, such as `conf.d`, that the other spells out as a folder.
        encloses = (i + 1 == len(left) and "*" not in right[j]) or (j + 1 == len(right) and "*" not in left[i])
        return _names_meet(left[i], right[j]) and (encloses or meet(i + 1, j + 1))

    return meet(0, 0)


def touches(path: str, glob: str) -> bool:
    """Whether changing a real file or folder changes something that the glob selects."""
    return matches(path, glob) or glob.startswith(f"{path}/")


def _names_meet(first: str, second: str) -> bool:
    if first == second or fnmatchcase(first, second) or fnmatchcase(second, first):
        return True
    ours, theirs = _WILDCARD.split(first), _WILDCARD.split(second)
    if len(ours) == 1 or len(theirs) == 1:
        return False
    starts_alike = ours[0].startswith(theirs[0]) or theirs[0].startswith(ours[0])
    return starts_alike and (ours[-1].endswith(theirs[-1]) or theirs[-1].endswith(ours[-1]))
