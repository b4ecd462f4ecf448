"""The job `prepare`: gives a run a branch and a worktree in which it can build."""

import contextlib
import os
from collections.abc import Container, Iterator
from pathlib import Path

from teamgraph_cli.runs import trees
from teamgraph_cli.runs.context import JobContext
from teamgraph_cli.runs.execution import executor
from teamgraph_cli.runs.repository import git, resolve
from teamgraph_cli.runs.worktrees import folders
from teamgraph_cli.runs.worktrees.archive import keep_commits
from teamgraph_cli.runs.worktrees.ignored import noting_set_up
from teamgraph_cli.runs.worktrees.includes import copy_included, require_own_environments
from teamgraph_cli.runs.worktrees.naming import free_names, parent_folder
from teamgraph_cli.runs.worktrees.records import WorktreeRecord, common_folder, find_record, registry_lock, run_key
from teamgraph_cli.runs.worktrees.settings import bring_files, bring_settings
from teamgraph_cli.runs.worktrees.sizes import measure
from teamgraph_cli.runs.worktrees.submodules import check_out_submodules
from teamgraph_contracts.evidence import Evidence, content_id, describe
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.indexing import INDEX_PLAN
from teamgraph_contracts.operations.shipping import RUN_PREPARED, RunPrepared
from teamgraph_contracts.operations.workflow import CheckoutContent, Run
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_core.excerpts import shortened
from teamgraph_core.workspace.fingerprints import fingerprint_checkout, fingerprints
from teamgraph_core.workspace.run_worktrees import read_marker, write_marker

SETUP = "setup"
_MAX_PROBLEM_CHARS = 3000
_MEASURING_S = 3.0


def prepare(context: JobContext, run: Run) -> None:
    """Make the worktree, set it up and report it. What a person must mend first is reported as the run's problem."""
    report = RunPrepared(id=run.id, worktree="", base_branch="")
    try:
        record = _claim(context, run)
        report = report.replace(worktree=record.path, branch=record.branch, base_branch=record.base_branch)
        if record.stage != "ready" or not record.is_checked_out:
            record = _make(context, record, record.base, may_hold_work=record.stage == "ready")
        try:
            setup = set_up(context, run.replace(worktree=record.path), record.base, is_new=True)
        except (Invalid, Conflict, OSError):
            # The report names the folder, so a person may go and mend things in it.
            record.replace(stage="ready").save(context.checkout)
            raise
        size = measure(record.folder, _MEASURING_S)
        record.replace(stage="ready", first_size_bytes=size.bytes).save(context.checkout)
        report = report.replace(setup=setup)
        if setup is None or setup.outcome == "passed":
            content = fingerprint_checkout(record.folder, record.base, filter(None, [run.start_file]))
            report = report.replace(content=CheckoutContent.parse(content))
    except (Invalid, Conflict) as error:
        report = report.replace(problem=shortened(error.message, _MAX_PROBLEM_CHARS))
    except OSError as error:
        problem = f"The worktree cannot be made: {error}. workflow.worktree_folder says where it goes."
        report = report.replace(problem=shortened(problem, _MAX_PROBLEM_CHARS))
    context.connection.call(RUN_PREPARED, report)


def require_worktree(context: JobContext, run: Run) -> Path:
    """Return the run's worktree, which is made again from its branch if it was deleted. Raises Conflict."""
    checkout = context.checkout
    record = find_record(checkout, run_key(context.connection.client.project, run))
    if record is None or record.stage == "removing" or run.base is None:
        raise Conflict(
            f"The worktree of run {run.id} was not made from {checkout.folder}, or has been removed. "
            f"Use the checkout that {run.worktree} belongs to, or cancel the run."
        )
    record.repair(checkout)
    if record.stage == "ready" and record.is_checked_out:
        return record.folder
    context.progress(f"{record.path} is gone. Making it again from {record.branch}.")
    try:
        if run.commit and not resolve(checkout.root, record.ref):
            git(checkout.root, "update-ref", record.ref, run.commit, "")
        # Agents know this folder, so from here on it may hold their work.
        _make(context, record, run.base, may_hold_work=True).replace(stage="ready").save(checkout)
        setup = set_up(context, run, run.base, is_new=True)
    except OSError as error:
        raise Conflict(f"The worktree of run {run.id} cannot be made again: {error}.") from error
    if setup and setup.outcome != "passed":
        raise Conflict(f"{record.path} was made again, but {describe(setup)}:\n{setup.tail}")
    return record.folder


def restore_if_deleted(context: JobContext, run: Run) -> None:
    """Make the worktree of a run that is at a step again, if somebody has deleted it. Raises Conflict."""
    record = find_record(context.checkout, run_key(context.connection.client.project, run))
    if record and run.step and run.base and not (record.stage == "ready" and record.is_checked_out):
        require_worktree(context, run)


def set_up(context: JobContext, run: Run, base: str, *, is_new: bool = False) -> Evidence | None:
    """Bring the submodules, settings and included files into the run's worktree, and run `commands.setup` there.

    In a new worktree, none of what that writes is part of the run's change to `base`. Later an agent may have edited
    what set-up runs, so that holds only for the files that it wrote the first time. Raises a TeamgraphError or OSError.
    """
    source, folder = context.checkout.root, Path(run.worktree or "")
    with _into_baseline(folder, base) as changed, noting_set_up(folder):
        check_out_submodules(source, folder, changed)
        copy_included(source, folder)
        bring_settings(source, folder, changed)
        _bring_start_file(source, folder, run, changed)
        for handoff in (folder / name for name in run.handoff or []):
            if handoff.resolve() == handoff:
                handoff.mkdir(parents=True, exist_ok=True)
    if (line := context.policy.commands.get(SETUP)) is None:
        return None
    context.progress(f"Running {SETUP}: {line}")
    with (
        _into_baseline(folder, base, may_grow=is_new),
        noting_set_up(folder),
        executor(context.checkout, run, sandbox=context.sandbox) as commands,
    ):
        content = content_id(base, run.changes(trees.changes(folder, base)))
        result = commands.run(line, context.policy.project.command_timeout_s)
    require_own_environments(source, folder)
    return Evidence(command=SETUP, line=line, content=content, sandboxed=commands.sandboxed, **vars(result))


def _claim(context: JobContext, run: Run) -> WorktreeRecord:
    """Return the run's record. The first call chooses its names, and writes them down before anything is made."""
    checkout, client = context.checkout, context.connection.client
    common_folder(checkout)
    base_branch, base = _base(context)
    key = run_key(client.project, run)
    if record := find_record(checkout, key):
        record.repair(checkout)
        if _has_work(context, record) or (record.stage, record.base) == ("ready", base):
            return record
        # Whatever blocked the run may have been mended by a commit, or by another folder, so it begins afresh.
        record.replace(stage="removing").save(checkout)
        folders.remove_worktree(checkout, record)
        git(checkout.root, "update-ref", "-d", record.ref)
        record.delete(checkout)
    parent = parent_folder(checkout, context.policy.workflow.worktree_folder)
    with registry_lock(checkout):
        folder, branch = free_names(checkout, parent / f"run-{run.id}", run.branch or f"teamgraph/run-{run.id}")
        return WorktreeRecord(
            key=key,
            server=client.url,
            project=client.project,
            run=run.id,
            title=run.title,
            path=str(folder),
            branch=branch,
            base_branch=base_branch,
            base=base,
            handoff=run.handoff or [],
            left_out=run.left_out or [],
        ).save(checkout)


def _has_work(context: JobContext, record: WorktreeRecord) -> bool:
    """Return whether a person has committed on the branch or edited the worktree, perhaps to mend its set-up."""
    if resolve(context.checkout.root, record.ref) not in (None, record.base):
        return True
    if record.stage != "ready" or not record.folder.exists():
        return False
    return not record.is_checked_out or bool(trees.changes(record.folder, record.base))


def _base(context: JobContext) -> tuple[str, str]:
    """Return the tracked branch, or else the one that is checked out, with its tip. Raises Invalid."""
    checkout, pinned = context.checkout, context.policy.project.branch
    if not git(checkout.root, "rev-list", "--max-count=1", "--branches", "--ignore-missing", "HEAD"):
        raise Invalid(f"{checkout.folder} has no commit for a run's branch to begin at. Make a first commit.")
    branches = [pinned] if pinned else [context.connection.call(INDEX_PLAN, NoArguments()).branch, checkout.branch]
    for branch in filter(None, branches):
        if tip := resolve(checkout.root, f"refs/heads/{branch}"):
            return branch, tip
    if pinned:
        raise Invalid(f"project.branch is {pinned}, and {checkout.folder} has no such branch. Check it out once.")
    raise Invalid(f"{checkout.folder} is on no branch that a run could land on. Check one out, or set project.branch.")


def _make(context: JobContext, record: WorktreeRecord, base: str, *, may_hold_work: bool) -> WorktreeRecord:
    checkout = context.checkout
    keep_commits(checkout.root, record, [folders.last_head(checkout, record)], held_by=[record.ref])
    if may_hold_work and os.path.lexists(record.path):
        context.progress(f"What was in its place has been moved to {folders.set_aside(record.folder)}.")
    record = record.replace(stage="making").save(checkout)
    folders.remove_worktree(checkout, record)
    context.progress(f"Checking out {record.branch} in {record.path}.")
    folders.add_worktree(checkout, record, base)
    return record


@contextlib.contextmanager
def _into_baseline(folder: Path, base: str, *, may_grow: bool = True) -> Iterator[Container[str]]:
    """Yield the paths that the run has changed, and add those that the block changes besides to the baseline."""
    before = trees.changes(folder, base)
    try:
        yield before
    finally:
        known = marker.baseline if (marker := read_marker(folder)) else {}
        written = {path: new for path, new in trees.changes(folder, base).items() if path not in before}
        _extend_baseline(folder, {path: new for path, new in written.items() if may_grow or path in known})


def _extend_baseline(folder: Path, files: dict[str, str]) -> None:
    if marker := read_marker(folder):
        write_marker(folder, marker._replace(baseline=marker.baseline | files))


def _bring_start_file(source: Path, folder: Path, run: Run, changed: Container[str]) -> None:
    """Copy the file that was given at the start. Later the worktree's own is the one that steps have read."""
    name = run.start_file
    if name is None or name in changed or (run.job != "prepare" and (folder / name).exists()):
        return
    bring_files(source, folder, [name])
    if (folder / name).is_file():
        _extend_baseline(folder, fingerprints(folder, [name]))
    elif run.job == "prepare":
        raise Invalid(f"{name}, which was given at the start, is no file in {source}. Write it there.")
