"""`teamgraph index`."""

import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, print_reply
from teamgraph_cli.project import Project, ensure_project
from teamgraph_cli.text import decode
from teamgraph_core.client.credentials import project_id
from teamgraph_core.errors import Invalid, NotFound, TeamgraphError
from teamgraph_core.indexing.history import SyncedHistory, sync_history_now, sync_history_soon
from teamgraph_core.indexing.sync import Progress, Synced, sync
from teamgraph_core.workspace.checkout import Checkout, find_checkout

app = typer.Typer()

_STAGES = {"files": "Indexing files", "links": "Linking", "commits": "Reading commits", "vectors": "Embedding"}
_LOG_EVERY_S = 5.0


@app.command()
def index(
    path: Annotated[Path | None, typer.Argument(help="A repository, or a folder or file in one.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Return only when the commits and vectors are in too.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Make this repository's code, docs and commits searchable. Only what changed is sent."""
    started = time.monotonic()
    checkout, scopes = _locate(path)
    connection = Connection(checkout)
    project = ensure_project(connection)
    if project.id != project_id(checkout):
        raise Invalid(f"This token is for the project {project.name}, and {checkout.root} is another one.")
    with progress_bar(quiet=as_json) as progress:
        synced = sync(connection, checkout, scopes, vectors=wait, progress=progress)
        history = index_history(connection, synced, progress if wait else None)
        if wait and history.sent:
            synced.vectors_pending = sync(connection, checkout, scopes, vectors=True, progress=progress).vectors_pending
    if path and not os.path.lexists(path) and not synced.removed:
        raise NotFound(f"There is no {path}, and nothing of that name is indexed.")
    synced.notices += _advice(synced, checkout, project, wait)
    seconds = time.monotonic() - started
    text = "\n".join(_summary(synced, history, project.name, seconds))
    reply = {"project": project.id, **asdict(synced), "history": asdict(history), "seconds": round(seconds, 2)}
    print_reply(reply, text, as_json)
    raise typer.Exit(1 if synced.failed else 0)


def index_history(connection: Connection, synced: Synced, waiting: Progress | None = None) -> SyncedHistory:
    """Take the commits in: with `waiting`, all of them now. The files are indexed, so a failure is only a notice."""
    try:
        if waiting:
            return sync_history_now(connection.client, connection.checkout, waiting)
        return sync_history_soon(connection.client, connection.checkout)
    except TeamgraphError as error:
        synced.notices.append(f"The commits were not read: {error.message}")
        return SyncedHistory()


def describe_history(history: SyncedHistory) -> Iterator[str]:
    if history.pending:
        yield f"Commits that follow in the background, newest first: {history.pending:,}."
    elif history.sent or history.removed:
        yield f"Commits in memory: {history.commits:,} ({history.sent:,} sent, {history.removed:,} removed)."
        if history.shallow:
            yield "This clone is shallow. After `git fetch --unshallow`, `teamgraph index` adds the older commits."
    if history.limit and history.limit in (history.pending, history.sent):
        yield f"Memory holds the newest {history.limit:,} commits. `history` under [project] sets that number."


def _locate(path: Path | None) -> tuple[Checkout, list[str]]:
    """Return the checkout, and the part of it that was asked for."""
    if path is None:
        return find_checkout(), []
    # A link to a file is not followed: its target may lie outside the repository.
    target = path.resolve() if path.is_dir() else path.absolute().parent.resolve() / path.name
    checkout = find_checkout(target if target.is_dir() else target.parent)
    if not (target.is_dir() or checkout.git_folder or checkout.policy_file.is_file()):
        checkout = find_checkout()
        if not target.is_relative_to(checkout.root):
            problem = "lies in no repository" if os.path.lexists(target) else "does not exist"
            raise NotFound(f"{path} {problem}. Name a repository, or a folder or file in one.")
    return checkout, [] if target == checkout.root else [target.relative_to(checkout.root).as_posix()]


@contextmanager
def progress_bar(quiet: bool, stages: Mapping[str, str] = _STAGES) -> Iterator[Callable[[str, int, int], None]]:
    """Yield a function that shows how far a stage has got. `stages` has the label of each, in order."""
    if quiet or not sys.stderr.isatty():
        yield (lambda *_: None) if quiet else _progress_lines(stages)
        return
    from rich import console, progress  # It takes 50 ms to load, and only a terminal needs it.

    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        first = next(iter(stages))
        tasks = {stage: bar.add_task(label, total=None, visible=stage == first) for stage, label in stages.items()}

        def show(stage: str, done: int, total: int) -> None:
            for each, task in tasks.items():
                bar.update(task, visible=each == stage)
            bar.update(tasks[stage], completed=done, total=total or None)

        yield show


def _progress_lines(stages: Mapping[str, str]) -> Callable[[str, int, int], None]:
    """Show progress in a log, as a line every few seconds."""
    last = time.monotonic()

    def show(stage: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > _LOG_EVERY_S:
            last = time.monotonic()
            print(f"{stages[stage]}: {done:,} of {total:,}" if total else stages[stage], file=sys.stderr)

    return show


def _advice(synced: Synced, checkout: Checkout, project: Project, wait: bool) -> Iterator[str]:
    if not (synced.files or synced.removed or synced.skipped or synced.failed):
        yield "Nothing was found to index: the path is empty, or git ignores it."
    if synced.vectors_pending:
        hint = "" if wait else "; `teamgraph index --wait` waits for them"
        yield f"Texts that await a vector: {synced.vectors_pending:,}. Search works by keyword until then{hint}."
    section = checkout.policy(decode).get("project")
    if isinstance(section, dict) and section.get("exclude", []) != project.policy["project"]["exclude"]:
        yield "The exclusions in teamgraph.toml are not those in force. Run `teamgraph apply`, then index again."


def _summary(synced: Synced, history: SyncedHistory, project: str, seconds: float) -> Iterator[str]:
    changes = f"{synced.sent:,} sent, {synced.removed:,} removed" if synced.sent or synced.removed else "no changes"
    files = "1 file" if synced.files == 1 else f"{synced.files:,} files"
    yield f"Indexed {files} of {project} in {seconds:.1f} s ({changes})."
    if synced.differing:
        tracked = f"the tracked branch {synced.branch}" if synced.branch else "the tracked commit"
        yield f"Files that differ from {tracked}, and are seen so from this checkout alone: {synced.differing:,}."
    if synced.skipped:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in Counter(synced.skipped.values()).most_common())
        yield f"Skipped {len(synced.skipped):,}: {reasons}. `teamgraph index --json` lists them."
    yield from describe_history(history)
    yield from (f"Failed: {path}: {error}" for path, error in synced.failed.items())
    yield from synced.notices
