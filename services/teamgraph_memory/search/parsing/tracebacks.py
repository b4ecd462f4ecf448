"""Reads the places in code that a text points at: the frames of stack traces, and paths with a line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_PATH = r"(?P<path>(?:[A-Za-z]:)?[\w~./\\@+$\[\]-]{1,300}\.[A-Za-z]\w{0,5})"
_LINE = r"(?P<line>\d{1,7})"
_FUNCTION = r"(?P<function>[\w.<>$]+)"
_PYTHON = [
    re.compile(rf'File "(?P<path>[^"]{{1,300}})", line {_LINE}(?:, in {_FUNCTION})?'),
    # IPython and pytest.
    re.compile(rf"^(?:File )?{_PATH}(?::{_LINE}[,:])? in {_FUNCTION}"),
]
_JAVA = re.compile(rf"^at (?:[\w.@-]*/+)?(?P<owner>[\w.$]+)\.(?P<function>[\w$<>]+)\((?P<file>\w+\.\w+)(?::{_LINE})?\)")
_NODE = re.compile(rf"^at (?:async |new )?{_FUNCTION}(?: \[as \w+\])? \((?P<path>.{{1,300}}?):{_LINE}:\d+\)")
_LOCATION = re.compile(rf"(?<![\w~./\\@+$\[\]-]){_PATH}(?::|#L|\(){_LINE}")
# Go and Rust give the function on the line before its file.
_GO_OR_RUST_FUNCTION = re.compile(r"^(?:\S*\.(\w+)(?:\[\.\.\.\])?\([^()]*\)|\d+: .*::(\w+))$")
_RUST_DECORATION = re.compile(r"::h[0-9a-f]{16}$|::\{\{closure\}\}|\.func\d+(?=\()")
_MAX_FRAMES = 100


class Frame(NamedTuple):
    path: str
    """As written, but with forward slashes."""
    line: int
    """0 if none is given."""
    function: str
    """Without its class or module. Empty if none is given."""


def frames_in(text: str) -> list[Frame]:
    """Return the frames, innermost first. Python prints that one last, and the other languages first."""
    python: list[Frame] = []
    others: list[Frame] = []
    previous = ""
    for line in map(str.strip, text.splitlines()):
        if found := _python_frame(line):
            python.append(found)
        else:
            others += _other_frames(line, previous)
        previous = line
    return list(dict.fromkeys([*reversed(python), *others]))[:_MAX_FRAMES]


def without_location(line: str) -> str:
    """Reduce a line that is only a frame to its function. Its folders and line numbers are no words to search for."""
    frame = _python_frame(line) or (next(_other_frames(line, ""), None) if line.startswith(("at ", "/")) else None)
    return frame.function if frame else line


def _python_frame(line: str) -> Frame | None:
    found = next(filter(None, (pattern.search(line) for pattern in _PYTHON)), None)
    return _frame(found["path"], found["line"], found["function"]) if found and ".py" in found["path"] else None


def _other_frames(line: str, previous: str) -> Iterator[Frame]:
    if found := _JAVA.match(line):
        folders = found["owner"].split(".")[:-1]
        yield _frame("/".join([*folders, found["file"]]), found["line"], found["function"])
    elif found := _NODE.match(line):
        yield _frame(found["path"], found["line"], found["function"])
    else:
        for found in _LOCATION.finditer(line):
            above = _GO_OR_RUST_FUNCTION.match(_RUST_DECORATION.sub("", previous[:500]))
            yield _frame(found["path"], found["line"], (above[1] or above[2]) if above else None)


def _frame(path: str, line: str | None, function: str | None) -> Frame:
    name = (function or "").rpartition(".")[2]
    return Frame(re.sub(r"\\+", "/", path), int(line or 0), "" if name.startswith("<") else name)
