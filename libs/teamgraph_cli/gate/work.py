"""The work that the gate checks: a branch's commits, what is staged, or the working tree."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from teamgraph_checks.change import Change, Commit, Stage
from teamgraph_checks.git import merges, snapshots
from teamgraph_checks.git.changes import compare, own_commits
from teamgraph_checks.git.repository import Repository
from teamgraph_checks.scope import covers
from teamgraph_cli.gate.base import Base
from teamgraph_contracts.operations.enforcement import MAX_COMMITS, Breach, EnforcedRule
from teamgraph_core.workspace.fingerprints import fingerprints
from teamgraph_core.workspace.run_worktrees import read_marker


class Evaluation(NamedTuple):
    change: Change
    breaches: list[Breach]
    unread: list[str]


@dataclass(frozen=True)
class Work:
    repository: Repository
    stage: Stage
    base_name: str
    base_tip: str
    """The commit whose `teamgraph.toml` holds."""
    parents: list[str]
    """What the work is compared with. There are several while a merge is being committed."""
    tree: str
    commits: list[Commit] = field(default_factory=list)
    """Merges too, whose messages may hold a trailer."""
    authored: list[Commit] = field(default_factory=list)
    """The commits that are no merges."""

    def evaluate(self, rules: Sequence[EnforcedRule]) -> Evaluation:
        """Read the change, and hold it against every check that needs neither a command nor a model."""

        def is_covered(path: str) -> bool:
            return any(covers(rule, path) for rule in rules if rule.forbid or rule.require or rule.checks)

        compared = [compare(self.repository, parent, self.tree, self.stage, is_covered) for parent in self.parents]
        changes = [replace(each.change, commits=self.authored) for each in compared]
        own = merges.own_part(changes) if changes[1:] else changes[0]
        return Evaluation(own, merges.own_breaches(rules, changes), compared[0].unread)


def committed(repository: Repository, base: Base) -> Work:
    """Return what HEAD has and the base lacks."""
    own = (f"--max-count={MAX_COMMITS}", "HEAD", *(f"^{commit}" for commit in [base.fork, *base.known]))
    commits = own_commits(repository, *own)
    # Where a shallow clone ends, git hides a commit's parents, and would not know the host's trial merge for one.
    authored = [
        commit
        for commit in own_commits(repository, "--no-merges", *own)
        if not (repository.is_shallow and repository.parents(commit.id)[1:])
    ]
    return Work(repository, "merge", base.name, base.tip, [base.fork], repository.commit_id("HEAD"), commits, authored)


def uncommitted(scratch: Repository, *, staged_only: bool) -> Work:
    """Return what is staged, or all that differs from HEAD on disk. It needs a `snapshots.scratch_copy`."""
    head = scratch.commit_id("HEAD") or scratch.empty_tree
    tree = snapshots.staged_tree(scratch) if staged_only else snapshots.working_tree(scratch, _prepared(scratch.root))
    return Work(scratch, "draft", "HEAD", head, [head, *merges.other_parents(scratch)], tree)


def _prepared(root: Path) -> list[str]:
    """Return the files of a run's worktree that are as its preparation left them, and so are nobody's change."""
    baseline = marker.baseline if (marker := read_marker(root)) else {}
    return [path for path, value in fingerprints(root, baseline).items() if value == baseline[path]]
