"""`find`, with its tests and none of its actions."""

import itertools
from collections.abc import Callable, Iterator, Sequence

from teamgraph_core.errors import Invalid
from teamgraph_core.paths import matches_name
from teamgraph_experts.files.options import parse_count
from teamgraph_experts.files.view import FileView, path_depth

Test = Callable[[str, bool], bool]
"""Takes a path, and whether it is a file."""

_TESTS: dict[str, Callable[[str, str, bool], bool]] = {
    "-name": lambda glob, path, _: matches_name(path.rpartition("/")[2], glob),
    "-iname": lambda glob, path, _: matches_name(path.rpartition("/")[2].lower(), glob.lower()),
    "-path": lambda glob, path, _: matches_name(path, glob) or matches_name(f"./{path}", glob),
    "-type": lambda kind, _, is_file: kind == ("f" if is_file else "d"),
}
_ALLOWED = f"{' '.join(_TESTS)} -maxdepth -mindepth -not ! -o -a ( )"
_MAX_WORDS = 200


def find(view: FileView, arguments: Sequence[str]) -> Iterator[str]:
    starts = list(itertools.takewhile(lambda word: not word.startswith(("-", "!", "(")), arguments))
    words = [word for word in arguments[len(starts) :] if word not in ("-a", "-print")]
    if len(words) > _MAX_WORDS:
        raise Invalid(f"find takes up to {_MAX_WORDS} words.")
    min_depth, max_depth = _take_depth(words, "-mindepth", 0), _take_depth(words, "-maxdepth", 1000)
    test = _parse_or(words)
    if words:
        raise Invalid("find: a ')' has no '('.")
    for start in starts or ["."]:
        base = path_depth(start)
        entries = {
            "/".join(parts[:depth]): depth == len(parts)
            for parts in (file.split("/") for file in view.under(start))
            for depth in range(max(1, base + min_depth), min(len(parts), base + max_depth) + 1)
        }
        yield from (path for path, is_file in entries.items() if test(path, is_file))


def _take_depth(words: list[str], name: str, default: int) -> int:
    if name not in words[:-1]:
        return default
    index = words.index(name)
    words.pop(index)
    return parse_count(words.pop(index))


def _parse_or(words: list[str]) -> Test:
    """Parse alternatives joined by `-o`, consuming words up to a closing bracket."""
    groups: list[list[Test]] = [[]]
    while words and words[0] != ")":
        if words[0] == "-o":
            words.pop(0)
            groups.append([])
        else:
            groups[-1].append(_parse_test(words))
    return lambda path, is_file: any(all(test(path, is_file) for test in group) for group in groups)


def _parse_test(words: list[str]) -> Test:
    word = words.pop(0)
    if word in ("!", "-not") and words:
        negated = _parse_test(words)
        return lambda path, is_file: not negated(path, is_file)
    if word == "(":
        inner = _parse_or(words)
        del words[:1]
        return inner
    if word not in _TESTS or not words:
        raise Invalid(f"find: {word} is not allowed, or lacks its value. Allowed: {_ALLOWED}")
    value = words.pop(0)
    return lambda path, is_file: _TESTS[word](value, path, is_file)
