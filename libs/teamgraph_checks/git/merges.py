"""Tells what a commit writes itself from what it takes over in a merge, cherry-pick, revert or rebase."""

import os
import re
from collections.abc import Hashable, Sequence
from dataclasses import replace

from teamgraph_checks.change import Change, FileChange, changed_paths
from teamgraph_checks.evaluation import evaluate
from teamgraph_checks.git.repository import Repository
from teamgraph_contracts.operations.enforcement import Breach, EnforcedRule

_MERGED_COMMIT = re.compile(r"GITHEAD_([0-9a-f]{40,64})")


def other_parents(repository: Repository) -> list[str]:
    """Return the commits, beside HEAD, whose content the next commit takes over."""
    merge_head = repository.git_path("MERGE_HEAD")
    names = merge_head.read_text(errors="replace").split() if merge_head.is_file() else []
    # Git runs the pre-merge-commit hook before it writes MERGE_HEAD, but names each commit in a variable.
    names += [named[1] for named in map(_MERGED_COMMIT.fullmatch, os.environ) if named]
    names += ["CHERRY_PICK_HEAD", "REVERT_HEAD^"]
    # REBASE_HEAD can outlast its rebase.
    if any(repository.git_path(folder).is_dir() for folder in ("rebase-merge", "rebase-apply")):
        names.append("REBASE_HEAD")
    return list(dict.fromkeys(filter(None, map(repository.commit_id, names))))


def own_part(changes: Sequence[Change]) -> Change:
    """Given the change from each parent, return the first with only the files in which the commit writes something."""
    first, *others = changes
    by_path = [{file.path: file for file in change.files} for change in others]
    shared = (file for file in first.files if all(file.path in files for files in by_path))
    return replace(first, files=[file for file in shared if _is_own([file, *(files[file.path] for files in by_path)])])


def own_breaches(rules: Sequence[EnforcedRule], changes: Sequence[Change]) -> list[Breach]:
    """Given the change from each parent, return the breaches that are new to every one of them."""
    breaches, *others = (evaluate(rules, change) for change in changes)
    if not others:
        return breaches
    common = set.intersection(*({_identity(breach) for breach in other} for other in others))
    written = {"", *changed_paths(own_part(changes))}
    return [breach for breach in breaches if breach.path in written and _identity(breach) in common]


def _is_own(versions: Sequence[FileChange]) -> bool:
    """Return whether a file that differs from every parent's is more than a selection of their lines."""
    if not any(version.added or version.removed for version in versions):
        return True
    added = set.intersection(*({number for number, _ in version.added} for version in versions))
    removed = set.intersection(*({text for _, text in version.removed} for version in versions))
    return bool(added or removed)


def _identity(breach: Breach) -> Hashable:
    """Return what a breach has in common with itself as seen from another parent."""
    # What concerns a whole file is reported at its first changed line, which depends on the parent.
    line = breach.line if breach.kind == "forbidden" and breach.check != "frozen" else 0
    return breach.rule_id, breach.check, breach.kind, breach.path, line
