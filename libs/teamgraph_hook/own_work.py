"""Tells a session's uncommitted work from that of the person and of other agents in the same checkout.

A file is the session's if it changed during its turn, and one of its tool calls named it or ran a program there.
"""

import os
import time
from binascii import crc32
from collections.abc import Sequence
from typing import TypedDict, cast

from teamgraph_core.local.state_files import read_state, write_cache
from teamgraph_hook.events import Moment
from teamgraph_hook.session import Session
from teamgraph_hook.shell_reads import only_reads
from teamgraph_hook.state import SessionState
from teamgraph_hook.working_tree import Snapshot
from teamgraph_hook.worktrees import worktrees_reached

_MAX_WRITTEN = 500
_MAX_HASHED_BYTES = 500_000


class TreeRecord(TypedDict, total=False):
    """What a session knows of one worktree. The keys are stored names."""

    stamps: dict[str, str]
    """The uncommitted files as they were when the session last looked."""
    lines: dict[str, list[int]]
    """The checksums of the lines of each file, as someone else left it uncommitted."""
    unchecked: list[str]
    """The session's own files that a stop could not check."""
    told: dict[str, str]
    """The rule of each finding that the session was told of, by a key for the finding."""


def load_trees(session: Session) -> dict[str, TreeRecord]:
    return cast(dict[str, TreeRecord], read_state(session.record.work_file))


def save_trees(session: Session, trees: dict[str, TreeRecord]) -> None:
    write_cache(session.record.work_file, trees)


def begin_anew(state: SessionState) -> None:
    """Take whatever has changed so far to be dealt with."""
    state.update({"work_began": time.time(), "ran_in": [], "watched": False, "modes_used": []})


def begin_turn(state: SessionState) -> None:
    """Disown what changed since the last stop, unless a turn was cut short and left work unchecked."""
    if not has_worked(state):
        begin_anew(state)
    state["watched"] = True


def has_worked(state: SessionState) -> bool:
    return bool(state.get("ran_in") or written_since(state, state.get("work_began", 0)))


def written_since(state: SessionState, since: float) -> set[str]:
    return {path for path, when in state.get("wrote", {}).items() if when >= since}


def note_tool(session: Session, written: Sequence[str]) -> None:
    """Record a call that is about to run, since not every client reports one that fails or runs on."""
    state = session.record.load()
    if written or _newly_run_in(session, state):
        with session.record.change() as state:
            add_tool(session, state, written)


def add_tool(session: Session, state: SessionState, written: Sequence[str]) -> None:
    """Add the event's tool call to the state. `written` are the resolved paths that it names and changes."""
    earlier = [(path, when) for path, when in state.get("wrote", {}).items() if path not in written]
    state["wrote"] = dict([*earlier, *((path, time.time()) for path in written[:_MAX_WRITTEN])][-_MAX_WRITTEN:])
    state["ran_in"] = [*state.get("ran_in", []), *_newly_run_in(session, state)]
    state["watched"] = True


def remember_others_work(session: Session, snapshot: Snapshot) -> None:
    """Record the uncommitted files at the start of a turn, with the lines of those that someone else changed."""
    if "stamps" not in snapshot or has_worked(session.record.load()):
        return
    trees, stamps = load_trees(session), snapshot["stamps"]
    tree = trees.setdefault(session.checkout.folder, {})
    if session.event.moment is Moment.START and not session.event.compacted and tree.pop("unchecked", []):
        tree["stamps"] = {}
    elif tree.get("stamps", {}) == stamps:
        return
    before, room = tree.get("stamps", {}), _MAX_HASHED_BYTES
    lines = {path: sums for path, sums in tree.get("lines", {}).items() if path in stamps}
    for path in (path for path, stamp in stamps.items() if stamp != before.get(path)):
        size = int(stamps[path].partition("@")[0] or 0)
        if 0 < size <= room and path not in tree.get("unchecked", []):
            room -= size
            lines[path] = line_checksums(os.path.join(session.checkout.folder, path))
    tree.update({"stamps": stamps, "lines": lines})
    save_trees(session, trees)


def line_checksums(file: str) -> list[int]:
    """Return a checksum for each line, whatever its indentation. What is no readable file has none."""
    from teamgraph_hook.guard.edits import read_text  # Late, because most turns begin with no such file.

    try:
        return [crc32(line.strip().encode()) for line in (read_text(file) or "").split("\n")]
    except OSError:
        return []


def _newly_run_in(session: Session, state: SessionState) -> list[str]:
    tool = session.event.call
    assert tool is not None
    if tool.command is None and not tool.tool.lower().startswith("mcp"):
        return []
    reached = [each.folder for each in worktrees_reached(tool, session.checkout, session.home)]
    new = [root for root in reached if root not in state.get("ran_in", [])]
    return [] if new and tool.command is not None and only_reads(tool.command) else new
