"""Puts a run's change on a newer base in the run's worktree, where the commands can try the result.

During a trial HEAD is detached at that base and the branch stays where it is, so a kill or a failure loses nothing.
"""

from dataclasses import dataclass
from pathlib import Path

from teamgraph_cli.runs import trees
from teamgraph_cli.runs.context import JobContext
from teamgraph_cli.runs.fast_forward import list_paths
from teamgraph_cli.runs.landing_state import LandingState
from teamgraph_cli.runs.merging import tree_of
from teamgraph_cli.runs.repository import git, make_commit
from teamgraph_cli.runs.worktrees.archive import keep_commits
from teamgraph_cli.runs.worktrees.records import find_record, run_key
from teamgraph_contracts.operations.workflow import Run
from teamgraph_core.errors import Conflict
from teamgraph_core.paths import selected


@dataclass(frozen=True)
class Trial:
    context: JobContext
    run: Run
    folder: Path
    state: LandingState

    @property
    def _branch(self) -> str:
        return f"refs/heads/{self.run.branch}"

    def require_untouched(self) -> None:
        """Raise Conflict if the worktree was edited since the approval. An interrupted trial's files do not count."""
        if self.state.notes.trial_tree is None and (edited := self.differing(self._branch)):
            raise Conflict(
                f"Its worktree has changes to {list_paths(edited)} that nobody approved. "
                f"Move them out of {self.folder}, for instance with `git stash -u` there."
            )

    def differing(self, revision: str) -> list[str]:
        """Return the run's files that are not as they are in a commit or tree."""
        return sorted(self.run.changes(trees.changes(self.folder, revision)))

    def begin(self, base: str, tree: str) -> None:
        """Make the worktree hold the tree, as a change to the base that is not committed."""
        changed = trees.changes(self.folder, self._branch)
        work = {path: value for path, value in changed.items() if not selected(path, self.run.left_out or [])}
        handoff = {path: value for path, value in changed.items() if selected(path, self.run.handoff or [])}
        present = trees.write_tree(self.folder, self._branch, work)
        if present not in (tree, tree_of(self.folder, self._branch), self.state.notes.trial_tree):
            self._set_aside(present)
        self.state.note(trial_tree=tree, needs_setup=self.state.notes.needs_setup or present != tree)
        if present != tree:
            # The hand-off files are in both trees, so they stay as they are even where the base tracks them.
            git(self.folder, "read-tree", "--reset", trees.write_tree(self.folder, present, handoff))
            git(self.folder, "read-tree", "--reset", "-u", trees.write_tree(self.folder, tree, handoff))
        git(self.folder, "read-tree", "--reset", tree)
        git(self.folder, "update-ref", "--no-deref", "HEAD", base)

    def end(self, commit: str, previous: str) -> None:
        """Move the branch from `previous` to a commit of the trial's tree, and put the worktree back on it."""
        if commit != previous == self.run.commit:
            # The broker names the approved commit until the run lands, and every later landing starts from it.
            self.keep(previous)
        git(self.folder, "update-ref", "-m", "Brought up to date for landing", self._branch, commit, previous)
        git(self.folder, "symbolic-ref", "HEAD", self._branch)
        self.state.note(trial_tree=None)

    def keep(self, commit: str) -> None:
        """Keep a commit reachable from the run's own ref, wherever the branch goes."""
        if record := find_record(self.context.checkout, run_key(self.context.connection.client.project, self.run)):
            keep_commits(self.folder, record, [commit], held_by=[])

    def _set_aside(self, tree: str) -> None:
        message = f"Files that were in the worktree of run {self.run.id}, and no part of its change"
        commit = make_commit(self.folder, tree, [self._branch], message, sign=False)
        self.keep(commit)
        self.context.progress(f"The worktree held files that are no part of the change. Commit {commit[:12]} has them.")
