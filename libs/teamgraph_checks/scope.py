"""The part of a change that a rule and one of its checks cover."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Self, TypeVar

from teamgraph_checks.change import Change, FileChange
from teamgraph_checks.occurrences import files_with_new_lines
from teamgraph_checks.patterns import Lines, numbered_lines
from teamgraph_contracts.checks import RuleCheck
from teamgraph_contracts.operations.enforcement import EnforcedRule
from teamgraph_core.errors import Invalid
from teamgraph_core.paths import require_usable_globs, selected
from teamgraph_core.workspace.checkout import POLICY_FILE

ValueT = TypeVar("ValueT")

_selected = lru_cache(maxsize=10_000)(selected)
"""Cached, because many rules share their globs."""


def covers(rule: EnforcedRule, path: str, check: RuleCheck | None = None) -> bool:
    return in_globs(path, rule.paths) and (check is None or in_globs(path, check.paths))


def in_globs(path: str, globs: Sequence[str]) -> bool:
    """Return whether the globs select a path. Without any, they select every path."""
    return not globs or _selected(path, tuple(globs))


def validate_globs(place: str, globs: Sequence[str]) -> None:
    """Raise Invalid for globs that can select nothing."""
    require_usable_globs(place, globs)
    if globs and all(glob.startswith("!") for glob in globs):
        raise Invalid(f"{place}: these only exclude. Put `**` first to select all other files.")


@dataclass(frozen=True)
class Scope:
    change: Change
    rule_paths: tuple[str, ...] = ()
    check_paths: tuple[str, ...] = ()
    memo: dict[Hashable, Any] = field(default_factory=dict)
    """Shared by the scopes of one evaluation, for what a check derives at a cost, such as a syntax tree."""

    @classmethod
    def of(cls, change: Change, rule: EnforcedRule, check: RuleCheck | None = None) -> Self:
        return cls(change, tuple(rule.paths), tuple(check.paths) if check else ())

    def cached(self, key: Hashable, compute: Callable[[], ValueT]) -> ValueT:
        """Compute a value once for all rules. Unlike a module's cache, this keeps no text beyond the evaluation."""
        if key not in self.memo:
            self.memo[key] = compute()
        value: ValueT = self.memo[key]
        return value

    @property
    def has_globs(self) -> bool:
        return bool(self.rule_paths or self.check_paths)

    def covers(self, path: str) -> bool:
        return in_globs(path, self.rule_paths) and in_globs(path, self.check_paths)

    @cached_property
    def touched(self) -> list[tuple[str, FileChange]]:
        """Return each covered file as the change has it, after its covered path. This reads no file."""
        return [(path, file) for file in self.change.files if (path := next(filter(self.covers, file.paths), None))]

    @cached_property
    def files(self) -> list[FileChange]:
        """Return the covered files. One that is moved or copied in is added, and one that is moved out is deleted.

        Such an added file keeps its `old_path`. If its text is unknown, it has only the lines that the diff adds.
        """
        # The policy spells out what its rules forbid, so a rule would block the change that adds it.
        unread = {POLICY_FILE} - {*self.rule_paths, *self.check_paths}
        return [self._seen_from_inside(path, file) for path, file in self.touched if path not in unread]

    @cached_property
    def added_lines(self) -> Lines:
        """Return the added lines of all covered files, so that one search clears them of a pattern."""
        return Lines([line for file in self.files for line in file.added])

    @cached_property
    def gaining_paths(self) -> set[str]:
        """Return the covered files that gain a line which this change wrote or brought under the rule."""
        return files_with_new_lines(self.files)

    def _seen_from_inside(self, path: str, file: FileChange) -> FileChange:
        if path != file.path:
            return FileChange(path, "deleted", removed=file.removed, new_text=str, old_text=file.old_text)
        if file.old_path and (file.status == "added" or not self.covers(file.old_path)):
            text = file.new_text()
            added = file.added if text is None else numbered_lines(text)
            return replace(file, status="added", added=added, removed=(), context=(), old_text=str)
        return file
