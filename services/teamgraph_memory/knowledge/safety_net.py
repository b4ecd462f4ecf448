"""What was said in a session but not saved becomes a proposal, which binds nobody until a person confirms it."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations import enforcement as api
from teamgraph_contracts.operations.experts import EXTRACT_STATEMENTS, LONGEST_CONVERSATION, ExtractStatements
from teamgraph_contracts.policy.lanes import SHARED
from teamgraph_core.errors import TeamgraphError
from teamgraph_memory.context import Memory
from teamgraph_memory.conversations.text import without_recalled
from teamgraph_memory.knowledge.inference import inferred
from teamgraph_memory.knowledge.library import Draft
from teamgraph_memory.knowledge.reach import Reach, reach_of, stamp
from teamgraph_memory.knowledge.records import Entry, Proposal
from teamgraph_memory.knowledge.resemblance import paraphrased
from teamgraph_memory.knowledge.wording import title_key
from teamgraph_memory.persistence.ids import digest
from teamgraph_runtime.routes import Call

log = logging.getLogger(__name__)

_MOST_INFERRED = 100
_MOST_OPEN = 200
"""In one project. A longer list would not be read."""
_KNOWN_TITLES = 200
_TITLE_CHARS = 500


async def propose(memory: Memory, call: Call, request: api.Propose) -> api.Proposed:
    # Every person can read a proposal, so none is drawn from a conversation that is kept to a lane.
    turns = await asyncio.to_thread(_spoken, request.turns) if call.caller.default_lane == SHARED else []
    found = await asyncio.to_thread(lambda: list(islice(inferred(turns), _MOST_INFERRED)))
    proposed = await _store(memory, call, request.session, [*request.proposals, *found])
    if turns:
        with suppress(asyncio.QueueFull):
            memory.unreviewed.put_nowait((call, request.replace(turns=turns)))
    return proposed


async def review_with_model(memory: Memory) -> None:
    """A configured model finds what the patterns miss. It may take minutes, so no hook waits for it."""
    while True:
        call, request = await memory.unreviewed.get()
        try:
            found = await _ask(memory, call, request)
            await _store(memory, replace(call, key=f"{call.key}/model"), request.session, found)
        except TeamgraphError as error:
            log.warning("No model reviewed session %s: %s", request.session, error)


async def forget_proposals(memory: Memory, call: Call, session: str) -> None:
    """Remove the open proposals that quote a session."""

    def forget(draft: Draft) -> api.Proposed:
        for each in draft.all(Proposal):
            if (each.project, each.session, each.status) == (call.caller.project, session, "open"):
                draft.delete(each)
        return api.Proposed(ids=[])

    await memory.library.write(replace(call, operation=api.KNOWLEDGE_PROPOSE), forget)


def _spoken(turns: Sequence[api.Said]) -> list[api.Said]:
    return [turn.replace(text=text) for turn in turns if (text := without_recalled(turn.text))]


async def _ask(memory: Memory, call: Call, request: api.Propose) -> list[api.Proposal]:
    knowledge = await memory.library.read()
    proposed = [each for each in knowledge.all(Proposal) if each.project == call.caller.project]
    saved = (await reach_of(memory, call.caller)).select(knowledge.entries())
    conversation = "\n".join(f"{'user' if turn.by_user else 'agent'}: {turn.text}" for turn in request.turns)
    question = ExtractStatements(
        conversation=conversation[-LONGEST_CONVERSATION:],
        known=[*(each.title for each in saved), *(each.title for each in proposed)][-_KNOWN_TITLES:],
    )
    found = await memory.runtime.bus.call(EXTRACT_STATEMENTS, question, Caller.service("memory", call.caller.project))
    if await memory.store.find(call.caller.project, "ForgottenSession", {"session": request.session}):
        return []
    return [api.Proposal.parse(each.to_wire() | {"title": each.title[:_TITLE_CHARS]}) for each in found.statements]


async def _store(memory: Memory, call: Call, session: str, given: Sequence[api.Proposal]) -> api.Proposed:
    project = await memory.runtime.directory.project(call.caller.project)

    def record(draft: Draft) -> api.Proposed:
        known = Reach.of(project).select(draft.all(Entry))
        room = _MOST_OPEN - sum(each.project == project.id and each.status == "open" for each in draft.all(Proposal))
        # Ids were once made from a coarser key, so an earlier proposal is known by its title.
        proposed = {title_key(each.title) for each in draft.all(Proposal) if each.project == project.id}
        ids: list[str] = []
        for each in given:
            id = f"proposal-{digest(f'{project.id}/{title_key(each.title)}')[:10]}"
            is_new = id not in draft.records and title_key(each.title) not in proposed
            if len(ids) < room and is_new and not paraphrased(each.title, known, {}):
                said = each.model_dump(exclude={"kind"}) | {"id": id, "type": each.kind, "session": session}
                ids.append(draft.put(Proposal(**draft.new("proposal") | stamp(project) | said)).id)
        return api.Proposed(ids=ids)

    return await memory.library.write(call, record) if given else api.Proposed(ids=[])
