"""Adds the changes to a session's recaps to the commits that store its turns and its activity."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.activity import ActivityRecord
from teamgraph_contracts.operations.conversations import Turn
from teamgraph_contracts.policy.document import ProjectSection
from teamgraph_memory.code.manifests import read_plan
from teamgraph_memory.index.rows import epoch_seconds
from teamgraph_memory.persistence.sessions import Session
from teamgraph_memory.recaps.records import RECAP, USUAL_BRANCH, Record
from teamgraph_memory.store.port import Commit, GraphStore, Node

_USER = "user"


async def recap_nodes(store: GraphStore, session: Session) -> list[Node]:
    return await store.find(session.project, RECAP, {"session": session.name, "lane": session.lane})


async def with_turns(
    store: GraphStore, caller: Caller, session: Session, turns: Sequence[Turn], commit: Commit
) -> Commit:
    """Return the commit that stores these new turns, with what they add to the recaps."""
    recaps = await _SessionRecaps.read(store, caller, session)
    is_import = caller.kind == "person"
    for turn, following in zip(turns, [*turns[1:], None], strict=True):
        record = recaps.touch(turn.branch, _seconds(turn.time))
        # The hooks list edits on the reply that follows them, and an import on the turn before them.
        if not is_import:
            record.add_turn_files(turn.files)
        if turn.speaker == _USER:
            record.add_prompt(turn.text)
        elif turn.final or following is None or following.speaker == _USER:
            record.add_reply(turn.text)
        if is_import and turn.files:
            record.add_turn_files(turn.files)
            record.edited_at = max(record.edited_at, record.active)  # It sends no activity for them.
    return recaps.added_to(commit)


async def with_activity(
    store: GraphStore, caller: Caller, session: Session, activity: ActivityRecord, commit: Commit
) -> Commit:
    """Return the commit that stores this activity, with what it adds to the recaps."""
    if not (activity.edited or activity.commands):
        return commit
    recaps, when = await _SessionRecaps.read(store, caller, session), _seconds(activity.time)
    record = recaps.touch(activity.branch, when)
    if activity.edited:
        record.add_files(activity.edited)
        record.edited_at = max(record.edited_at, when)
    for number, line in enumerate(activity.commands, 1):
        record.add_command(line, activity.exit_code if number == len(activity.commands) else None, when)
    return recaps.added_to(commit)


async def prepare_end(store: GraphStore, caller: Caller, session: str) -> tuple[Commit | None, None]:
    """Prepare the commit that marks a session as ended. It may have changed its lane on the way."""
    nodes = await store.find(caller.project, RECAP, {"session": session, "person": caller.person, "ended": False})
    if not nodes:
        return None, None
    ended = [replace(node, props={**node.props, "ended": True}) for node in nodes]
    return Commit(caller.project, nodes=ended, expect={node.id: node.version for node in nodes}), None


class _SessionRecaps:
    """A session's records, one for each branch that it worked on."""

    def __init__(self, caller: Caller, session: Session, tracked: str, stored: Sequence[Node]) -> None:
        self._caller = caller
        self._session = session
        self._tracked = tracked
        self._versions = {node.id: node.version for node in stored}
        self._records = {record.branch: record for record in map(Record.of, stored)}

    @classmethod
    async def read(cls, store: GraphStore, caller: Caller, session: Session) -> Self:
        plan = await read_plan(store, caller, ProjectSection())
        return cls(caller, session, plan.branch or USUAL_BRANCH, await recap_nodes(store, session))

    def touch(self, branch: str | None, when: float) -> Record:
        """Return the record of a branch, by default the caller's, marked as active at that time."""
        branch = self._caller.branch if branch is None else branch
        latest = max(self._records.values(), key=lambda record: record.active, default=None)
        if latest and not branch:
            branch = latest.branch  # A rebase detaches HEAD for a while.
        elif latest and branch == self._tracked and branch not in self._records and when < latest.active:
            branch = latest.branch  # It arrives late, from before the work went along to its own branch.
        if branch not in self._records:
            # Work that begins on the tracked branch goes along to the branch that is made for it.
            moves = latest and latest.branch in ("", self._tracked)
            record = self._records.pop(latest.branch) if latest and moves else self._new_record()
            self._records[branch] = replace(record, branch=branch)
        record = self._records[branch]
        record.author, record.checkout = self._caller.name, self._caller.checkout
        record.active, record.ended = max(record.active, when), False
        return record

    def added_to(self, commit: Commit) -> Commit:
        nodes = [record.node(self._session.project) for record in self._records.values()]
        moved = self._versions.keys() - {node.id for node in nodes}
        return replace(
            commit,
            nodes=[*commit.nodes, *nodes],
            delete_nodes=[*commit.delete_nodes, *moved],
            expect={**commit.expect, **self._versions},
        )

    def _new_record(self) -> Record:
        return Record(self._session.name, self._session.lane, branch="", person=self._caller.person)


def _seconds(stated: str | None) -> float:
    return min(epoch_seconds(stated, now := time.time()), now)
