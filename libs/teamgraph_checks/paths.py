"""The `together` and `frozen` checks, which look only at which paths a change touches."""

import contextlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from teamgraph_checks.breaches import Hit
from teamgraph_checks.change import Change, FileChange
from teamgraph_checks.scope import Scope, in_globs, validate_globs
from teamgraph_contracts.checks import RuleCheck
from teamgraph_core.errors import Invalid
from teamgraph_core.paths import glob_parts, repo_relative

_VERBS = {"added": "is added", "modified": "changes", "renamed": "moves", "deleted": "is deleted"}


def find_together(check: RuleCheck, scope: Scope) -> Iterator[Hit]:
    # One tool call is only a step, and the next may change what is needed.
    if scope.change.stage != "tool" and scope.touched and not _touches(scope.change, check.needs):
        for path, file in scope.touched:
            problem = f"This file {_VERBS[file.status]}, but nothing in {_listed(check.needs)} changes with it."
            yield Hit("missing", problem, path, _first_line(file), _fingerprint(file))


def find_frozen(check: RuleCheck, scope: Scope) -> Iterator[Hit]:
    is_edit = scope.change.stage == "tool"
    if not scope.touched or (not is_edit and _touches(scope.change, check.unless)):
        return
    if not check.unless:
        problem = "This file is frozen: it must not be added, edited, moved or deleted."
    elif is_edit:
        problem = f"This file is frozen: do not edit it directly. It changes only along with {_listed(check.unless)}."
    else:
        problem = f"This file is frozen: it may change only along with {_listed(check.unless)}."
    for path, file in scope.touched:
        yield Hit("forbidden", problem, path, _first_line(file), _fingerprint(file))


def validate_together(place: str, check: RuleCheck, paths: Sequence[str]) -> None:
    if not paths:
        raise Invalid(f"{place}.paths: say which files need the others. For every file, give `**`.")
    _validate_companions(f"{place}.needs", check.needs, paths)


def validate_frozen(place: str, check: RuleCheck, paths: Sequence[str]) -> None:
    if not paths:
        raise Invalid(f"{place}.paths: say which files are frozen.")
    if _selects_everything(paths):
        raise Invalid(f"{place}.paths: this would freeze every file. Name those that must not change.")
    if check.unless:
        _validate_companions(f"{place}.unless", check.unless, paths)


def example(check: RuleCheck, paths: Sequence[str], text: str) -> Change:
    """Return a change to the paths that a text lists: as JSON, or separated by lines, commas or else spaces."""
    listed = re.split(r"[\r\n,]", text) if re.search(r"[\r\n,]", text) else text.split()
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(text), list):
            listed = [str(path) for path in parsed]
    return Change("merge", [FileChange(repo_relative(path.strip())) for path in listed if path.strip()])


def _validate_companions(place: str, globs: Sequence[str], paths: Sequence[str]) -> None:
    validate_globs(place, globs)
    has_exclusions = any(glob.startswith("!") for glob in globs)
    is_within = all(_is_within(glob, globs) for glob in paths if not glob.startswith("!"))
    if _selects_everything(globs) or (is_within and not has_exclusions):
        raise Invalid(f"{place}: these select the check's own files too, so it could never be broken.")


def _is_within(glob: str, others: Sequence[str]) -> bool:
    """Return whether a glob starts with one of the others, and so selects nothing that they do not."""
    parts = glob_parts(glob)
    return any(parts[: len(start)] == start for start in map(glob_parts, others) if start)


def _selects_everything(globs: Sequence[str]) -> bool:
    is_everything = False
    for glob in globs:
        if glob.startswith("!"):
            is_everything = False
        elif glob_parts(glob) in (["**"], ["**", "*"], ["**", "**"]):
            is_everything = True
    return is_everything


def _touches(change: Change, globs: Sequence[str]) -> bool:
    return bool(globs) and any(in_globs(path, globs) for file in change.files for path in file.paths)


def _listed(globs: Sequence[str]) -> str:
    return " or ".join(f"`{glob}`" for glob in globs if not glob.startswith("!"))


def _first_line(file: FileChange) -> int:
    return file.added[0][0] if file.added else 1


def _fingerprint(file: FileChange) -> str:
    """Identify this change to a file, so that waiving it does not exempt the next one."""
    added, removed = (Counter(text for _, text in lines) for lines in (file.added, file.removed))
    return "\n".join([*sorted(f"+{text}" for text in added - removed), *sorted(f"-{text}" for text in removed - added)])
