"""Builds a change from a unified diff, from proposed edits, or from two versions of a file.

Diffs are read here because unidiff refuses git's header for a path that holds " b/", and leaves paths quoted.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher

from teamgraph_checks.change import Change, Commit, FileChange, Stage, Status
from teamgraph_checks.patterns import split_lines
from teamgraph_contracts.operations.enforcement import Check, Edit
from teamgraph_core.errors import Invalid
from teamgraph_core.quoting import unquote_path

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_MOVE = re.compile(r"(rename|copy) (from|to) (.+)")
_BINARY = re.compile(r'Binary files (.+) and ("?b/.+|/dev/null) differ')
_PREFIX = re.compile(r"^[abciow]/")
_GIT_HEADER = "diff --git "
_NO_FILE = "/dev/null"
_MAX_ALIGNED_LINES = 2000
"""Aligning two texts takes time that grows with the square of their length. Longer ones are compared unordered."""

_Numbered = list[tuple[int, str]]


def change_from_request(request: Check, stage: Stage) -> Change:
    """Raises Invalid for a truncated or malformed diff, which must not pass as clean."""
    files: dict[str, FileChange] = {}
    for file in (*parse_diff(request.diff), *map(_from_edit, request.edits)):
        files[file.path] = _combined(files[file.path], file) if file.path in files else file
    known = {path for file in files.values() for path in file.paths}
    files |= {path: FileChange(path) for path in request.files if path not in known}
    return Change(
        stage,
        list(files.values()),
        commits=[Commit("", message) for message in request.messages],
        commands=request.commands,
        read_file=lambda path: files[path].new_text() or None if path in files else None,
    )


def file_change(path: str, old_text: str, new_text: str) -> FileChange:
    """Compare two whole versions of a file. One that had no text is added, and one left with none is deleted."""
    added, removed = _compare(split_lines(old_text), split_lines(new_text), 1)
    status: Status = "added" if not old_text else "modified" if new_text else "deleted"
    return FileChange(path, status, "", added, removed, new_text=lambda: new_text, old_text=lambda: old_text)


def _from_edit(edit: Edit) -> FileChange:
    if edit.whole:
        return file_change(edit.path, edit.old_text, edit.new_text)
    added, removed = _compare(split_lines(edit.old_text), split_lines(edit.new_text), edit.first_line)
    return FileChange(edit.path, added=added, removed=removed)


def _combined(first: FileChange, second: FileChange) -> FileChange:
    """Return the effect of two changes to one file."""
    old_text, new_text = first.old_text(), second.new_text()
    if old_text is not None and new_text is not None and not first.old_path:
        return file_change(first.path, old_text, new_text)
    added, removed = [*first.added, *second.added], [*first.removed, *second.removed]
    status = "modified" if first.status == "deleted" else first.status
    return replace(first, status=status, added=added, removed=removed, new_text=second.new_text)


def _compare(old: Sequence[str], new: Sequence[str], first_line: int) -> tuple[_Numbered, _Numbered]:
    """Return the added and the removed lines."""
    start = _common_length(old, new)
    end = _common_length(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    kept_old, kept_new = _kept_lines(old, new)
    return (
        [(first_line + start + index, line) for index, line in enumerate(new) if index not in kept_new],
        [(first_line + start + index, line) for index, line in enumerate(old) if index not in kept_old],
    )


def _kept_lines(old: Sequence[str], new: Sequence[str]) -> tuple[set[int], set[int]]:
    """Return the indexes of the unchanged lines, in the old and in the new text."""
    if max(len(old), len(new)) > _MAX_ALIGNED_LINES:
        return _also_in(old, Counter(new)), _also_in(new, Counter(old))
    blocks = SequenceMatcher(None, old, new).get_matching_blocks()
    pairs = [(block.a + offset, block.b + offset) for block in blocks for offset in range(block.size)]
    return {before for before, _ in pairs}, {after for _, after in pairs}


def _also_in(lines: Sequence[str], others: Counter[str]) -> set[int]:
    indexes = set()
    for index, line in enumerate(lines):
        if others[line] > 0:
            others[line] -= 1
            indexes.add(index)
    return indexes


def _common_length(old: Sequence[str], new: Sequence[str]) -> int:
    differing = (index for index, (before, after) in enumerate(zip(old, new, strict=False)) if before != after)
    return next(differing, min(len(old), len(new)))


@dataclass
class _Section:
    """What a diff says about one file, while it is being read."""

    source: str = ""
    target: str = ""
    move: str = ""
    """`rename`, `copy` or empty."""
    has_headers: bool = False
    is_binary: bool = False
    added: _Numbered = field(default_factory=list)
    removed: _Numbered = field(default_factory=list)
    context: _Numbered = field(default_factory=list)

    def to_change(self) -> FileChange:
        if self.target == _NO_FILE:
            old_text = _joined(self.removed) if self.removed else None
            return FileChange(self.source, "deleted", "", (), self.removed, str, lambda: old_text)
        file = FileChange(self.target, added=self.added, removed=self.removed, context=self.context)
        if self.source == _NO_FILE:
            return replace(file, status="added", new_text=lambda: _joined(self.added), old_text=str)
        if self.move:
            file = replace(file, status="renamed" if self.move == "rename" else "added", old_path=self.source)
        return replace(file, new_text=str, old_text=str) if self.is_binary else file


def parse_diff(diff: str) -> list[FileChange]:
    """Return each file of a unified diff. Only added and deleted ones have their whole text. Raises Invalid."""
    sections = [_Section()]
    lines = (line.removesuffix("\r") for line in diff.removeprefix("\ufeff").removesuffix("\n").split("\n"))
    for line in lines:
        if line.startswith(_GIT_HEADER) or (line.startswith(("--- ", "Binary files ")) and sections[-1].has_headers):
            sections.append(_Section())
        if line.startswith("@@"):
            _read_hunk(sections[-1], line, lines)
        else:
            _read_header(sections[-1], line)
    files = [section.to_change() for section in sections if section.target]
    if diff.strip() and not files and not re.search(f"(?m)^{_GIT_HEADER}", diff):
        raise Invalid("diff: this is no unified diff. Send what `git diff --no-color BASE...HEAD` prints.")
    return files


def _read_header(section: _Section, line: str) -> None:
    if line.startswith(_GIT_HEADER):
        section.source = section.target = _unmoved_path(line.removeprefix(_GIT_HEADER))
    elif line.startswith("new file mode "):
        section.source = _NO_FILE
    elif line.startswith("deleted file mode "):
        section.target = _NO_FILE
    elif line.startswith("--- ") and not section.move:
        section.source = _header_path(line[4:])
    elif line.startswith("+++ "):
        section.target, section.has_headers = section.target if section.move else _header_path(line[4:]), True
    elif move := _MOVE.fullmatch(line):
        section.move = move[1]
        if move[2] == "from":
            section.source = unquote_path(move[3])
        else:
            section.target = unquote_path(move[3])
    elif binary := _BINARY.fullmatch(line):
        section.is_binary = section.has_headers = True
        if not section.target:
            section.source, section.target = _header_path(binary[1]), _header_path(binary[2])


def _read_hunk(section: _Section, header: str, lines: Iterator[str]) -> None:
    if not (section.target and (hunk := _HUNK.match(header))):
        raise Invalid("diff: a hunk has no file or no line numbers. Send what `git diff BASE...HEAD` prints.")
    old_number, old_left, new_number, new_left = (int(number) for number in hunk.groups("1"))
    while old_left > 0 or new_left > 0:
        line = next(lines, "end")
        # Editors strip the space from an empty line of context.
        sign = line[:1] or " "
        if sign not in "+- \\":
            path = section.source if section.target == _NO_FILE else section.target
            raise Invalid(f"diff: a hunk of {path[:200]} has fewer lines than its header says. Send the whole diff.")
        if sign == "+":
            section.added.append((max(new_number, 1), line[1:].removeprefix("\ufeff")))
        elif sign == "-":
            section.removed.append((old_number, line[1:].removeprefix("\ufeff")))
        elif sign == " ":
            section.context.append((new_number, line[1:].removeprefix("\ufeff")))
        if sign in "- ":
            old_number, old_left = old_number + 1, old_left - 1
        if sign in "+ ":
            new_number, new_left = new_number + 1, new_left - 1


def _joined(lines: _Numbered) -> str:
    return "".join(f"{text}\n" for _, text in lines)


def _unmoved_path(both: str) -> str:
    """Return the path that `a/PATH b/PATH` names twice, or an empty string if they differ, as for a rename."""
    middle = len(both) // 2
    source, target = _header_path(both[:middle]), _header_path(both[middle + 1 :])
    return target if source == target else ""


def _header_path(header: str) -> str:
    return _PREFIX.sub("", unquote_path(header.partition("\t")[0]))
