"""After a tool has run, the hook records it, keeps the index current, and tells the model what bears on it."""

import os
import re
import time
from functools import partial
from typing import NamedTuple

from teamgraph_core.context_block import render
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_hook import background, own_work
from teamgraph_hook.activity import MAX_PATHS, add_activity
from teamgraph_hook.briefing import BriefingCall, build_request
from teamgraph_hook.endpoints import HOOK_AFTER_TOOL, AfterToolRequest
from teamgraph_hook.events import Event, Reply, ToolCall
from teamgraph_hook.freshness import changes_in_named_files
from teamgraph_hook.guard.sandbox import READ_ONLY_ADVICE, in_sandbox, is_refused_write
from teamgraph_hook.session import Session
from teamgraph_hook.shell_reads import viewed_paths
from teamgraph_hook.state import SessionState
from teamgraph_hook.worktrees import by_worktree, worktree_of, worktrees_reached

_EDITS = ("write", "edit", "delete")
_STEP_TOOLS = ("workflow", "message_wait")
_STEP_COMMANDS = ("run complete", *_STEP_TOOLS)
_MAX_FETCHED = 1000


class _Files(NamedTuple):
    """The project's files that a tool used, as relative paths by the worktree that holds them."""

    read: dict[Checkout, list[str]]
    edited: dict[Checkout, list[str]]


def on_after_tool(session: Session) -> Reply:
    tool = session.event.call
    assert tool is not None
    files = _files_used(session, tool)
    with session.record.change() as state:
        needs_status = state.get("status") != "busy" or state.get("owed_team")
        state.update(session.current_state("busy"))
        for checkout, paths in files.edited.items():
            background.add_index_job(session, checkout, paths)
        _record_activity(session, state, tool, files)
        own_work.add_tool(session, state, [os.path.realpath(use.path) for use in tool.files if use.action in _EDITS])
    if _may_change_step(tool):
        background.add_job(session, "usage")
    if session.event.subagent:
        # A briefing would never reach the agent that has to act on it.
        return Reply(_read_only_advice(session.event))
    used = dict.fromkeys(path for paths in (*files.read.values(), *files.edited.values()) for path in paths)
    new_paths = [path for path in used if path not in state.get("files_told", [])]
    request: AfterToolRequest = {
        **build_request(session, state, "busy" if needs_status else None, _fetched_messages(session.event)),
        "paths": new_paths,
    }
    # Memory is asked about the first file, so it is asked from the worktree that holds that file.
    checkout = next(iter([*files.read, *files.edited, session.checkout]))
    find_changes = partial(changes_in_named_files, session, checkout, new_paths, files.edited.get(checkout, []))
    briefing = BriefingCall(session, checkout, HOOK_AFTER_TOOL, request).text(find_changes)
    return Reply("\n".join(filter(None, [_read_only_advice(session.event), briefing])))


def start_indexing(session: Session) -> None:
    """Have the worker index what the tool changed. After a command that takes `git status`, too slow to wait for."""
    tool = session.event.call
    assert tool is not None
    # During an outage, a job for each command would only pile up.
    to_scan = [] if session.failures else worktrees_reached(tool, session.checkout, session.home)
    for checkout in to_scan:
        background.add_index_job(session, checkout)
    has_edited = any(use.action in _EDITS for use in tool.files)
    background.start_worker(session, can_wait=not has_edited and not to_scan)


def _read_only_advice(event: Event) -> str:
    """Name the fix for a write that the sandbox refused to a script, which the guard could not foresee."""
    is_command = event.call is not None and event.call.command is not None
    if not (is_command and in_sandbox() and is_refused_write(str(event.result))):
        return ""
    return render([("", READ_ONLY_ADVICE)])


def _may_change_step(tool: ToolCall) -> bool:
    """Return whether the agent may work on another step from here on, so that its tokens so far are counted apart."""
    command = tool.command or ""
    return tool.tool.endswith(_STEP_TOOLS) or (
        "teamgraph" in command and any(word in command for word in _STEP_COMMANDS)
    )


def _files_used(session: Session, tool: ToolCall) -> _Files:
    read = [use.path for use in tool.files if use.action == "read"] + viewed_paths(tool.command or "", tool.cwd)
    edited = list(dict.fromkeys(use.path for use in tool.files if use.action in _EDITS))
    return _Files(by_worktree(read[:MAX_PATHS], session.home), by_worktree(edited[:MAX_PATHS], session.home))


def _record_activity(session: Session, state: SessionState, tool: ToolCall, files: _Files) -> None:
    ran_in = (worktree_of(tool.cwd, session.home) or session.checkout) if tool.command else None
    for checkout in dict.fromkeys(filter(None, [*files.read, *files.edited, ran_in])):
        read, edited = files.read.get(checkout, []), files.edited.get(checkout, [])
        command = tool.command if checkout == ran_in else None
        if add_activity(session, state, checkout, when=time.time(), read=read, edited=edited, command=command):
            state["edited"] = list(dict.fromkeys([*state.get("edited", []), *edited]))[-MAX_PATHS:]


def _fetched_messages(event: Event) -> list[int]:
    """Return the ids of the messages that the tool has just given the agent."""
    if not event.call or not event.call.tool.endswith("message_wait"):
        return []
    return [int(id) for id in re.findall(r"\bid\W+(\d{1,18})\b", str(event.result))][:_MAX_FETCHED]
