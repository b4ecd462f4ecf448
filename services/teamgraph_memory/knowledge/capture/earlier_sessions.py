"""Proposes the corrections that recur in a person's imported sessions. One that was said once is long out of date."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations import enforcement
from teamgraph_contracts.operations.projects import Project
from teamgraph_contracts.operations.rules import ReviewComment
from teamgraph_contracts.policy.lanes import SHARED
from teamgraph_embeddings.port import Embedder
from teamgraph_memory.knowledge.capture.extraction import possible_corrections
from teamgraph_memory.knowledge.capture.proposals import proposal_id, propose
from teamgraph_memory.knowledge.capture.recurring import find_recurring
from teamgraph_memory.knowledge.model.records import Proposal
from teamgraph_memory.knowledge.model.repository import UnitOfWork
from teamgraph_memory.knowledge.model.titles import title_key
from teamgraph_memory.store.port import GraphStore, Node

_TURNS_PER_PAGE = 500
_MAX_COMPARED = 2000
"""Only so many of the newest corrections are compared by meaning, because every pair of them is."""


class Correction(NamedTuple):
    time: str
    session: str
    said: enforcement.Proposal


async def recurring_corrections(
    store: GraphStore, embedder: Embedder | None, caller: Caller
) -> tuple[list[list[Correction]], list[str]]:
    """Return the groups of corrections that span sessions, the largest first, and any notice.

    Every person can read a proposal, so only the shared lane is read.
    """
    where = {"speaker": "user", "author": caller.name, "lane": SHARED}
    found: list[Correction] = []
    after = ""
    while turns := await store.find(caller.project, "Turn", where, after=after, limit=_TURNS_PER_PAGE):
        found += await asyncio.to_thread(_corrections_in, turns)
        after = turns[-1].id
    found.sort(key=lambda each: each.time, reverse=True)
    # A session is to a correction what a pull request is to a reviewer's remark.
    newest = {(each.said.title, each.session): each for each in found[:_MAX_COMPARED]}
    remarks = [ReviewComment(text=title, pull_request=session) for title, session in newest]
    alike, notices = await find_recurring(embedder, remarks)
    groups = [[newest[each.text, each.pull_request] for each in group] for group in alike]
    # The same words recur however old or few they are.
    by_title = defaultdict(list)
    for each in found:
        by_title[title_key(each.said.title)].append(each)
    groups += [group for group in by_title.values() if _session_count(group) > 1]
    return sorted(groups, key=_session_count, reverse=True), notices


def propose_recurring(uow: UnitOfWork, project: Project, groups: Sequence[Sequence[Correction]]) -> list[Proposal]:
    """Propose each group's first correction, unless one of the group has been proposed."""
    ids: list[str] = []
    taken: set[str] = set()
    for group in groups:
        members = {proposal_id(project, each.said.title) for each in group}
        if not any(id in taken or id in uow.records for id in members):
            # It quotes one session, so that it goes when that session is forgotten.
            said = group[0].said.replace(reason=f"Said in {_session_count(group)} earlier sessions.")
            ids += propose(uow, project, group[0].session, [said]).ids
        taken |= members
    return [uow.get(Proposal, id) for id in ids]


def _corrections_in(turns: Sequence[Node]) -> list[Correction]:
    return [
        Correction(turn.props["time"], turn.props["session"], said)
        for turn in turns
        for said in possible_corrections(turn.props["text"])
    ]


def _session_count(group: Sequence[Correction]) -> int:
    return len({each.session for each in group})
