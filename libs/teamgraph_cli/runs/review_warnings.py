"""Finds the ways in which a change may make its commands pass without being right, for the reviewer to look at."""

import configparser
import difflib
import json
import posixpath
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from teamgraph_checks.change import FileChange
from teamgraph_cli.runs.merging import count_own_markers
from teamgraph_cli.runs.suite_patterns import FRAMEWORKS, SETTINGS_FILES, SETTINGS_SECTIONS, TEST_FILES, Framework
from teamgraph_core.excerpts import shortened
from teamgraph_core.paths import selected
from teamgraph_core.redaction import redact

MAX_WARNINGS = 50
_MAX_LISTED = 8
_QUOTED_CHARS = 100
_RENAMED_SIMILARITY = 0.75
_COMPARED_TOKENS = 300
_MAX_RENAME_CANDIDATES = 50
_SHELL_WORD = re.compile(r""""([^"]*)"|'([^']*)'|([^\s;&|<>()='"]+)""")


class _Test(NamedTuple):
    path: str
    name: str
    tokens: tuple[str, ...]


def find_warnings(files: Sequence[FileChange], commands: Mapping[str, str], ignored: Sequence[str] = ()) -> list[str]:
    """Return a sentence for each file that loses tests, skips them, or bears on what the commands run.

    `ignored` has the new source files that git ignores.
    """
    found = [*_unresolved(files), *_deleted_tests(files), *_skipped_tests(files), *_edited_settings(files, commands)]
    if ignored:
        found.insert(0, f"Git ignores {list_some(ignored)}, which the tests may use and the commit will lack.")
    if len(found) > MAX_WARNINGS:
        found[MAX_WARNINGS - 1 :] = [f"There are {len(found) - MAX_WARNINGS + 1} more warnings like these."]
    return list(map(redact, found))


def list_some(names: Sequence[str]) -> str:
    """Join the first few names, and count the rest."""
    rest = len(names[_MAX_LISTED:])
    return ", ".join(shortened(name, _QUOTED_CHARS) for name in names[:_MAX_LISTED]) + (
        f" and {rest} more" if rest else ""
    )


def _unresolved(files: Sequence[FileChange]) -> Iterator[str]:
    # No test fails on markers in a document, and the landing would refuse them only after another review.
    for file in files:
        if count_own_markers(file.new_text() or "") > count_own_markers(file.old_text() or ""):
            yield f"{file.path} still holds conflict markers, with which it cannot land."


def _deleted_tests(files: Sequence[FileChange]) -> Iterator[str]:
    old = [test for file in files if _framework(_old_path(file)) for test in _tests(_old_path(file), file.old_text())]
    new = [test for file in files if _framework(file.path) for test in _tests(file.path, file.new_text())]
    lost = defaultdict(list)
    for test in _without_successor(old, new):
        lost[test.path].append(test.name)
    had_tests = {test.path for test in old}
    for file in files:
        path = _old_path(file)
        if names := lost.get(path):
            if file.status == "deleted":
                yield f"Deletes the test file {path}, with {list_some(names)}."
            elif not _framework(file.path):
                yield f"Moves {path} to {file.path}, where its tests are not run: {list_some(names)}."
            else:
                yield f"Deletes tests from {path}: {list_some(names)}."
        elif file.status == "deleted" and path not in had_tests and selected(posixpath.basename(path), TEST_FILES):
            yield f"Deletes the test file {path}."


def _without_successor(old: Sequence[_Test], new: Sequence[_Test]) -> Sequence[_Test]:
    """Return the old tests that were neither kept, nor moved, nor renamed. Each new test stands for one old one."""
    for fields in (("path", "name", "tokens"), ("path", "name"), ("name",), ("tokens",)):
        old, new = _unmatched(old, new, fields), _unmatched(new, old, fields)
    lost, candidates = [], list(new)
    for test in old:
        # Comparing every pair would take minutes for a change that rewrites a whole suite.
        nearest = sorted(candidates, key=lambda each: each.path != test.path)[:_MAX_RENAME_CANDIDATES]
        if renamed := next((each for each in nearest if _is_similar(test, each)), None):
            candidates.remove(renamed)
        else:
            lost.append(test)
    return lost


def _unmatched(tests: Sequence[_Test], others: Sequence[_Test], fields: Sequence[str]) -> list[_Test]:
    available = Counter(tuple(getattr(test, field) for field in fields) for test in others)
    left = []
    for test in tests:
        key = tuple(getattr(test, field) for field in fields)
        available[key] -= 1
        if available[key] < 0:
            left.append(test)
    return left


def _is_similar(old: _Test, new: _Test) -> bool:
    matcher = difflib.SequenceMatcher(None, old.tokens, new.tokens, autojunk=False)
    return matcher.quick_ratio() >= _RENAMED_SIMILARITY and matcher.ratio() >= _RENAMED_SIMILARITY


def _tests(path: str, text: str | None) -> Iterator[_Test]:
    if framework := _framework(path):
        code = _without_comments(framework, text)
        for start in framework.test.finditer(code):
            yield _Test(path, start["name"].strip(), _body(code, start))


def _body(code: str, start: re.Match[str]) -> tuple[str, ...]:
    """Return the words of a test after its name, up to the next line that is indented no deeper than its first."""
    indent = len(start[0]) - len(start[0].lstrip())
    end = re.compile(rf"\n[ \t]{{0,{indent}}}[^\s)\]{{]").search(code, start.end())
    return tuple(re.findall(r"\w+", code[start.end() : end.start() if end else None])[:_COMPARED_TOKENS])


def _skipped_tests(files: Sequence[FileChange]) -> Iterator[str]:
    # A line that only moves, within a file or to another, turns nothing off that was on.
    before = {file.path: _markers(_old_path(file), file.old_text()) for file in files if _framework(_old_path(file))}
    after = {file.path: _markers(file.path, file.new_text()) for file in files if _framework(file.path)}
    moved = sum((markers - after.get(path, Counter()) for path, markers in before.items()), Counter())
    for path, markers in after.items():
        added = markers - before.get(path, Counter())
        added, moved = added - moved, moved - added
        for effect in dict.fromkeys(effect for effect, _ in added):
            yield f"{effect} in {path}: {list_some([f'`{line}`' for each, line in added if each == effect])}."


def _markers(path: str, text: str | None) -> Counter[tuple[str, str]]:
    """Count the lines that skip or focus tests, each with what it does."""
    markers: Counter[tuple[str, str]] = Counter()
    if framework := _framework(path):
        for line in _without_comments(framework, text).split("\n"):
            if framework.skip.search(line):
                markers["Skips tests", line.strip()] += 1
            elif framework.focus and framework.focus.search(line):
                markers["Runs only some tests", line.strip()] += 1
    return markers


def _edited_settings(files: Sequence[FileChange], commands: Mapping[str, str]) -> Iterator[str]:
    named = {path: name for name, line in commands.items() for path in _named_paths(line)}
    for file in files:
        verb = {"added": "Adds", "deleted": "Deletes", "renamed": "Moves", "modified": "Edits"}[file.status]
        what = f"{file.old_path} to {file.path}" if file.status == "renamed" else file.path
        if name := next((named[path] for path in file.paths if path in named), None):
            yield f"{verb} {what}, which the command `{name}` names."
        elif any(selected(path, SETTINGS_FILES) for path in file.paths):
            yield f"{verb} {what}, which can change what the commands run."
        elif sections := _changed_sections(file):
            yield f"Edits {list_some(sections)} in {file.path}, which can change what the commands run."


def _named_paths(line: str, folder: str = "") -> Iterator[str]:
    """Yield every path that a word of a shell line may stand for, also after `cd` and as a Python module."""
    words = ["".join(parts) for parts in _SHELL_WORD.findall(line)]
    for previous, word in pairwise(["", *words]):
        if previous == "cd":
            folder = posixpath.join(folder, word)
        names = [word.partition("::")[0]]
        if previous == "-m":
            names = [word.replace(".", "/") + ending for ending in (".py", "/__main__.py")]
        elif previous == "-c" and word != line:
            yield from _named_paths(word, folder)
        yield from (posixpath.normpath(posixpath.join(folder, name)) for name in names)


def _changed_sections(file: FileChange) -> list[str]:
    if not (sections := SETTINGS_SECTIONS.get(posixpath.basename(_old_path(file)))):
        return []
    is_kept = posixpath.basename(file.path) == posixpath.basename(_old_path(file))
    old, new = _parse(_old_path(file), file.old_text()), _parse(file.path, file.new_text() if is_kept else "")
    if old is None or new is None:
        return ["settings that cannot be read"]
    return [section for section in sections if _section(old, section) != _section(new, section)]


def _parse(path: str, text: str | None) -> Any:
    """Return a settings file's content, or None if it cannot be read."""
    if not text:
        return {}
    try:
        if path.endswith(".json"):
            return json.loads(text)
        if path.endswith(".toml"):
            return tomllib.loads(text)
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(text)
        return {name: dict(parser[name]) for name in parser.sections()}
    except (ValueError, RecursionError, configparser.Error):
        return None


def _section(settings: Any, dotted_name: str) -> Any:
    for key in dotted_name.split("."):
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings


def _framework(path: str) -> Framework | None:
    return next((framework for framework in FRAMEWORKS.values() if selected(path, framework.files)), None)


def _without_comments(framework: Framework, text: str | None) -> str:
    return framework.comment.sub("", text or "")


def _old_path(file: FileChange) -> str:
    return file.old_path if file.status == "renamed" else file.path
