"""A tool has run: record it, keep the index current, and add what bears on it."""

import re

from teamgraph_core.workspace.checkout import Checkout
from teamgraph_hook import background, mail, recall
from teamgraph_hook.capture.mode import PAUSED, lane_of, session_mode
from teamgraph_hook.context import Section
from teamgraph_hook.events import Payload, Reply, ToolCall
from teamgraph_hook.freshness import Changes
from teamgraph_hook.moments import start
from teamgraph_hook.records import State
from teamgraph_hook.session import Session
from teamgraph_hook.shell_reads import named_paths, viewed_paths
from teamgraph_hook.worktrees import by_worktree, worktree_of

Files = dict[Checkout, list[str]]
"""Repository-relative paths, by the worktree that holds them."""

_CHANGES = ("write", "edit", "delete")
_MOST_PATHS = 200
_LONGEST_COMMAND = 20_000


def after_tool(session: Session) -> Reply:
    call = session.event.call
    assert call is not None
    read, edited = _files(session, call)
    # Memory is asked about the first file, so it is asked from the worktree that holds that file.
    main, *others = dict.fromkeys([*read, *edited, session.checkout, *_worked_in(session, call)])
    changes, elsewhere = Changes(session, main), [Changes(session, checkout) for checkout in others]
    with session.record.change() as state:
        was_busy = state.get("status") == "busy"
        state |= session.particulars(status="busy")
        for checkout, paths in edited.items():
            background.add_index_job(session, checkout, paths)
        _record(session, state, read, edited, call.command)
    background.start_worker(session, can_wait=not edited)
    for each in elsewhere:
        each.index()
    if session.event.subagent:
        changes.index()
        return Reply()  # What it was told would never reach the agent that has to act on it.

    used = dict.fromkeys(path for files in (read, edited) for paths in files.values() for path in paths)
    new_paths = [path for path in used if path not in state.get("files_told", [])]
    calls = {"message_watch": mail.watch_arguments(state), **recall.about_files(session, state, new_paths)}
    calls |= {} if was_busy else {"team_status": {"status": "busy"}}
    team = start.team_briefing(session, state)
    replies = changes.ask(calls | recall.owed_knowledge(state, new_paths), edited=edited.get(main, []))
    team.append(_new_mail(session, call, replies.get("message_watch", {})))
    return Reply(recall.present(session, team, replies, new_paths))


def needs_person(session: Session) -> Reply:
    session.record.update(status="blocked")
    session.ask(team_status={"status": "blocked", "doing": "waiting for a person to approve a tool call"})
    return Reply()


def _files(session: Session, call: ToolCall) -> tuple[Files, Files]:
    """Return the project's files that were read, and those that were changed."""
    read = [use.path for use in call.files if use.action == "read"] + viewed_paths(call.command or "", call.cwd)
    changed = [use.path for use in call.files if use.action in _CHANGES]
    return by_worktree(read[:_MOST_PATHS], session.home), by_worktree(changed[:_MOST_PATHS], session.home)


def _worked_in(session: Session, call: ToolCall) -> list[Checkout]:
    """List the worktrees that a command may have changed: the one that it ran in, and those that it names."""
    places = [call.cwd, *named_paths(call.command, call.cwd)] if call.command else []
    return [checkout for place in places if (checkout := worktree_of(place, session.home))]


def _record(session: Session, state: State, read: Files, edited: Files, command: str | None) -> None:
    if (mode := session_mode(session.record.folder, state)) == PAUSED:
        return
    assert session.event.call is not None
    ran_in = [worktree_of(session.event.call.cwd, session.home) or session.checkout] if command else []
    for checkout in dict.fromkeys([*read, *edited, *ran_in]):
        state["edited"] = list(dict.fromkeys([*state.get("edited", []), *edited.get(checkout, [])]))[-_MOST_PATHS:]
        activity = {
            "read": read.get(checkout, []),
            "edited": edited.get(checkout, []),
            "commands": [command[:_LONGEST_COMMAND]] if command and checkout in ran_in else [],
            "session": session.event.session,
            "lane": lane_of(mode),
        }
        background.add_activity(session, checkout, activity)


def _new_mail(session: Session, call: ToolCall, inbox: Payload) -> Section:
    untold = mail.claim_untold(session.record, inbox)
    fetched = re.findall(r"\bid\W+(\d+)", str(session.event.result)) if call.tool.endswith("message_wait") else []
    return mail.mail_section([message for message in untold if str(message["id"]) not in fetched])
