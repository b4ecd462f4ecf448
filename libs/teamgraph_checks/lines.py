"""The `line` check, and a rule's own `forbid` and `require`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from teamgraph_checks import examples
from teamgraph_checks.breaches import Hit, text_unknown
from teamgraph_checks.change import Change, FileChange
from teamgraph_checks.occurrences import (
    Occurrence,
    is_reformatted,
    new_occurrences,
    normalized,
)
from teamgraph_checks.patterns import ANY_TEXT, Lines, matched_texts, numbered_lines, validate_pattern
from teamgraph_checks.scope import Scope
from teamgraph_contracts.checks import RuleCheck
from teamgraph_core.errors import Invalid


def find(check: RuleCheck, scope: Scope) -> Iterator[Hit]:
    yield from _unread(scope)
    for pattern in check.forbidden:
        yield from _forbidden(pattern, scope)
    if check.require:
        yield from _missing_from_file(check, scope)


def find_own(forbid: str, require: str, scope: Scope) -> Iterator[Hit]:
    """Apply a rule's own patterns. Its `require` asks for a line among those that each file gains."""
    yield from _unread(scope)
    if forbid:
        yield from _forbidden(forbid, scope)
    if require:
        yield from _missing_from_added(require, scope)


def validate(place: str, check: RuleCheck, paths: Sequence[str]) -> None:
    if check.when and not check.require:
        raise Invalid(f"{place}.when: it says which files need a line that matches `require`, so give that too.")
    for pattern in check.forbidden:
        validate_pattern(f"{place}.forbid", pattern, probes=ANY_TEXT)
    if check.require:
        validate_pattern(f"{place}.require", check.require, probes=ANY_TEXT)
    if check.when:
        validate_pattern(f"{place}.when", check.when)


def example(check: RuleCheck, paths: Sequence[str], text: str) -> Change:
    return examples.new_file(examples.sample_path(paths), text)


def _unread(scope: Scope) -> Iterator[Hit]:
    return (text_unknown(file.path) for file in scope.files if _is_unread(file))


def _is_unread(file: FileChange) -> bool:
    """Return whether a file was moved or copied under the rule with lines that the change does not give."""
    return file.status == "added" and bool(file.old_path) and file.new_text() is None


def _forbidden(pattern: str, scope: Scope) -> Iterator[Hit]:
    if not scope.added_lines.has(pattern):
        return
    added = (each for file in scope.files for each in _occurrences(pattern, file, file.added_lines))
    removed = (each for file in scope.files for each in _occurrences(pattern, file, file.removed_lines))
    lines = {(each.file.path, each.line): each.text for each in new_occurrences(removed, added)}
    for (path, number), text in lines.items():
        yield Hit("forbidden", f"This line matches `{pattern}`.", path, number, text.strip())


def _occurrences(pattern: str, file: FileChange, lines: Lines) -> Iterator[Occurrence]:
    for number, text in lines.matching(pattern):
        # Matches of whitespace alone count once, so that indenting a line by another tab adds none.
        keys = [key for key in matched_texts(pattern, text) if normalized(key)] or [""]
        yield from (Occurrence(file, number, key, text) for key in keys)


def _missing_from_added(pattern: str, scope: Scope) -> Iterator[Hit]:
    lacking = [file for file in scope.files if file.added and not _gains_match(pattern, file) and not _is_unread(file)]
    gaining = scope.gaining_paths if lacking else set()
    # A tool call is one step of a change, and a later step may add the line.
    is_early = scope.change.stage == "tool"
    for file in (file for file in lacking if file.path in gaining):
        problem = f"No line added to this file matches `{pattern}`."
        yield Hit("missing", problem, file.path, _first_line(file), advisory=is_early)


def _gains_match(pattern: str, file: FileChange) -> bool:
    added = Counter(text for _, text in file.added_lines.matching(pattern))
    return bool(added and added - Counter(text for _, text in file.removed_lines.matching(pattern)))


def _missing_from_file(check: RuleCheck, scope: Scope) -> Iterator[Hit]:
    if check.when and not scope.added_lines.has(check.when):
        return
    # A file whose diff shows the required line need not be read.
    files = [file for file in scope.files if file.status != "deleted" and not _shows_match(check.require, file)]
    if check.when:
        needing = _first_new_matches(check, files, scope)
        problem = f"This line matches `{check.when}`, but no line of the file matches `{check.require}`."
    else:
        needing = [Occurrence(file, 1, "", "") for file in files if not is_reformatted(file)]
        problem = f"No line of this file matches `{check.require}`."
    for file, line, _, matched in needing:
        if (text := file.new_text()) is None:
            yield text_unknown(file.path)
        elif text.strip() and not _lines_of(text, scope).has(check.require):
            # An edit is one step of a change, and a later step may add the line.
            is_early = scope.change.stage == "tool"
            yield Hit("missing", problem, file.path, line, matched.strip(), advisory=is_early)


def _shows_match(pattern: str, file: FileChange) -> bool:
    return file.added_lines.has(pattern) or file.context_lines.has(pattern)


def _first_new_matches(check: RuleCheck, files: Iterable[FileChange], scope: Scope) -> list[Occurrence]:
    """Return, for each file, the first line matching `when` that it gains."""
    gained = []
    for file in files:
        if added := list(_occurrences(check.when, file, file.added_lines)):
            gained += new_occurrences(_occurrences(check.when, file, file.removed_lines), added)
    # Code that moves away from its required line is newly in breach. Code that never had one is not.
    sources = (file for file in scope.files if gained and _was_in_breach(check, file, scope))
    lost = (each for file in sources for each in _lost(check.when, file))
    first: dict[str, Occurrence] = {}
    for each in new_occurrences(lost, gained):
        first.setdefault(each.file.path, each)
    return list(first.values())


def _was_in_breach(check: RuleCheck, file: FileChange, scope: Scope) -> bool:
    if not file.removed_lines.has(check.when) or (text := file.old_text()) is None:
        return False
    return not _lines_of(text, scope).has(check.require)


def _lost(pattern: str, file: FileChange) -> list[Occurrence]:
    """Return the occurrences that leave a file, as opposed to those that are edited or moved within it."""
    backwards = FileChange(file.path, added=file.removed, removed=file.added)
    kept = _occurrences(pattern, backwards, file.added_lines)
    lost = new_occurrences(kept, _occurrences(pattern, backwards, file.removed_lines))
    return [each._replace(file=file) for each in lost]


def _lines_of(text: str, scope: Scope) -> Lines:
    return scope.cached(("lines", text), lambda: Lines(numbered_lines(text)))


def _first_line(file: FileChange) -> int:
    removed = {text for _, text in file.removed}
    return next((number for number, text in file.added if text.strip() and text not in removed), file.added[0][0])
