"""Expands braces, `~` and wildcards in a word whose variables are filled in."""

import contextlib
import os
from collections.abc import Callable
from fnmatch import fnmatchcase
from itertools import pairwise

UNKNOWN = "\0"
"""Stands for text that only running the command would reveal. No real argument can hold it."""

_MAX_ALTERNATIVES = 1000
_MAX_FOLDERS = 1000
_SPECIAL = " \t\n*?[]{},~"
# Quoted special characters travel as private-use ones, so that one string can hold both kinds.
_QUOTE = {ord(char): 0xF0000 + ord(char) for char in _SPECIAL}
_UNQUOTE = {quoted: plain for plain, quoted in _QUOTE.items()}
_QUOTE_FOR_VALUES = {ord(char): _QUOTE[ord(char)] for char in "{},~"}
_QUOTED_MARK = "\U000f0000"
"""Keeps an empty quoted string from vanishing when a word is split."""


def quote(text: str) -> str:
    return _QUOTED_MARK + text.translate(_QUOTE)


def as_value(text: str) -> str:
    """Prepare an unquoted variable's value, which is split and has its wildcards matched, but nothing else."""
    return text.translate(_QUOTE_FOR_VALUES)


def single(text: str) -> str:
    """Expand text that the shell keeps as one word, as in an assignment."""
    return _unquote(os.path.expanduser(text) if UNKNOWN not in text.partition("/")[0] else text)


def fields(text: str, cwd: str, written: Callable[[], list[str]]) -> list[str]:
    """Expand a word to arguments. Wildcards also match the files that the command line has `written` by then."""
    words = " ".join(_expand_braces(text)).replace("\t", " ").replace("\n", " ").split(" ")
    return [match for word in words if word for match in _matches(word, cwd, written)]


def _unquote(text: str) -> str:
    return text.replace(_QUOTED_MARK, "").translate(_UNQUOTE)


def _matches(word: str, cwd: str, written: Callable[[], list[str]]) -> list[str]:
    if not any(wildcard in word for wildcard in "*?[") or UNKNOWN in word + cwd:
        return [single(word)]
    if "**" in word:
        return _matches_at_any_depth(word, cwd, written)
    import glob  # Late, because most commands hold no wildcard.

    escapes = {_QUOTE[ord(char)]: f"[{char}]" for char in "*?["}
    pattern = single(word.replace("[^", "[!").translate(escapes))
    folder, name = os.path.split(pattern)
    folders = glob.glob(folder, root_dir=cwd) if folder else [""]
    real = {os.path.realpath(os.path.join(cwd, each)): each for each in folders}
    pending = [
        os.path.join(real.get(parent, parent), file)
        for parent, file in map(os.path.split, written())
        if fnmatchcase(file, name) and (parent in real or fnmatchcase(parent, os.path.join(cwd, folder)))
    ]
    return list(dict.fromkeys([*(sorted(glob.glob(pattern, root_dir=cwd)) or [single(word)]), *pending]))


def _matches_at_any_depth(word: str, cwd: str, written: Callable[[], list[str]]) -> list[str]:
    """Return all that `**/` could match, because how deep it goes depends on the shell and its options."""
    start, _, rest = word.partition("**")
    top = single(start)
    is_plain = not any(wildcard in start for wildcard in "*?[") and top[-1:] in ("", "/")
    if not (is_plain and rest.startswith("/") and rest.strip("/") and "**" not in rest) or written():
        return [top + UNKNOWN]
    folders = [top]
    for folder in folders:
        if len(folders) > _MAX_FOLDERS:
            return [top + UNKNOWN]
        with contextlib.suppress(OSError), os.scandir(os.path.join(cwd, folder)) as entries:
            folders += [f"{folder}{each.name}/" for each in entries if each.is_dir() and each.name[0] != "."]
    found = [match for folder in folders for match in _matches(folder.translate(_QUOTE) + rest[1:], cwd, list)]
    return sorted(match for match in found if os.path.lexists(os.path.join(cwd, match))) or [single(word)]


def _expand_braces(text: str) -> list[str]:
    done: list[str] = []
    pending = [text]
    while pending:
        if len(done) + len(pending) > _MAX_ALTERNATIVES:
            return [text.partition("{")[0] + UNKNOWN]
        current = pending.pop()
        if alternatives := _expand_first_braces(current):
            pending += reversed(alternatives)
        else:
            done.append(current)
    return done


def _expand_first_braces(text: str) -> list[str]:
    if "{" not in text:
        return []
    opened: list[list[int]] = []
    for index, char in enumerate(text):
        if char == "{":
            opened.append([index])
        elif char == "," and opened:
            opened[-1].append(index)
        elif char == "}" and opened:
            marks = [*opened.pop(), index]
            choices = [text[start + 1 : end] for start, end in pairwise(marks)]
            choices = choices if len(choices) > 1 else _range(choices[0])
            if choices:
                return [text[: marks[0]] + choice + text[index + 1 :] for choice in choices]
    return []


def _range(text: str) -> list[str]:
    first, dots, last = text.partition("..")
    if not dots or "/" in text:
        return []
    is_plain = all(end.isdecimal() and len(end) < 4 and end == str(int(end)) for end in (first, last))
    return list(map(str, range(int(first), int(last) + 1))) if is_plain and int(first) <= int(last) else [UNKNOWN]
