"""Holds a run's whole change against the team's rules, before any of it need be committed."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from teamgraph_checks.change import Commit, changed_paths
from teamgraph_checks.git.changes import own_commits
from teamgraph_checks.git.repository import Repository
from teamgraph_checks.run_checks import CommandRunner, run_breaches
from teamgraph_checks.trailers import TRAILER
from teamgraph_cli.connection import Connection
from teamgraph_cli.gate.online import OnlineJudge
from teamgraph_cli.gate.reports import Report, plural
from teamgraph_cli.gate.work import Work
from teamgraph_cli.runs.messages import SUBJECT_HINT, trailers
from teamgraph_cli.runs.trees import write_tree
from teamgraph_contracts.operations.enforcement import MAX_COMMITS
from teamgraph_contracts.operations.workflow import Run
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_core.workspace.fingerprints import working_changes

_USE_THE_NOTE = f"In a run, the `{TRAILER}:` line goes into the note with which you complete the step."


@contextlib.contextmanager
def snapshot(folder: Path, run: Run, base: str, message: str | None = None) -> Iterator[Work]:
    """Yield the run's change as the gate reads it. `message` is that of a commit that is about to hold all of it."""
    tree = write_tree(folder, base, run.changes(working_changes(folder, base)))
    with Repository(folder) as repository:
        own = (f"--max-count={MAX_COMMITS}", "HEAD", f"^{base}")
        made = own_commits(repository, *own) if repository.commit_id("HEAD") else []
        coming = [Commit("", message)] if message else []
        yield Work(repository, "merge", f"the base of run {run.id}", base, [base], tree, [*coming, *made], coming)


def check_run(connection: Connection, run: Run, work: Work, runner: CommandRunner) -> Report:
    """Return the gate's verdict. A gate that nothing checks is addressed in a step's note or a commit's message."""
    judge, root = OnlineJudge(connection, work), work.repository.root
    branch = run.branch or find_checkout(root).branch
    evaluation = work.evaluate(judge.enforced.rules)
    changed = changed_paths(evaluation.change)
    breaches = evaluation.breaches + run_breaches(judge.enforced, changed, root, branch=branch, runner=runner)
    text = "\n".join([*trailers(run), *(commit.message for commit in work.commits)])
    verdict = judge.decide(evaluation, breaches, text, branch)
    notices = [_USE_THE_NOTE] if any(finding.kind == "unaddressed" for finding in verdict.findings) else []
    if any(finding.check == "commit" for finding in verdict.findings):
        notices.append(SUBJECT_HINT)
    checked = f"{plural(len(changed), 'path')} changed since {work.base_name}"
    return Report(verdict, checked, evaluation.unread, warn_only=False, notices=notices)
