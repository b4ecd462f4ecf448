"""Collects proposals, and lets a person settle them."""

import asyncio
import logging
from contextlib import suppress

from teamgraph_contracts.operations import enforcement, rules
from teamgraph_contracts.policy.lanes import SHARED
from teamgraph_core.errors import Invalid, TeamgraphError
from teamgraph_core.paths import require_usable_globs
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.capture import (
    earlier_sessions,
    extraction,
    imported_proposals,
    model_review,
    proposals,
    recurring,
    repeats,
)
from teamgraph_memory.knowledge.handlers.lookups import origin_of, project_of
from teamgraph_memory.knowledge.model import offers
from teamgraph_memory.knowledge.model.citations import project_view
from teamgraph_memory.knowledge.model.escalation import reach_warning
from teamgraph_memory.knowledge.model.records import Entry, Offer, Proposal, Rule
from teamgraph_memory.knowledge.model.repository import Knowledge, UnitOfWork
from teamgraph_runtime.routes import Call, Routes

log = logging.getLogger(__name__)
routes = Routes[Memory]()


@routes.handle(enforcement.KNOWLEDGE_PROPOSE)
async def propose(memory: Memory, call: Call, request: enforcement.Propose) -> enforcement.Proposed:
    project, reply = await project_of(memory, call), enforcement.Proposed(ids=[])
    # Every person can read a proposal, so none is drawn from a conversation that is kept to a lane.
    is_shared = call.caller.default_lane == SHARED
    turns = await asyncio.to_thread(extraction.without_injected, request.turns) if is_shared else []
    if found := [*request.proposals, *await asyncio.to_thread(extraction.extract_proposals, turns)]:
        typed = found[len(request.proposals) :]
        contexts = await repeats.correction_contexts(memory.store, memory.search, project.id, request.session, typed)
        reply = await memory.knowledge.write(
            call, lambda uow: proposals.propose(uow, project, request.session, found, contexts)
        )
    if turns and not request.partial:
        with suppress(asyncio.QueueFull):
            memory.review_queue.put_nowait((call, request.replace(turns=turns)))
    return reply


@routes.background
async def review_sessions(memory: Memory) -> None:
    while True:
        call, request = await memory.review_queue.get()
        try:
            await model_review.review_session(memory.knowledge, memory.runtime, call, request)
        except TeamgraphError as error:
            log.warning("No model reviewed session %s: %s", request.session, error)


@routes.handle(rules.PROPOSAL_IMPORT)
async def import_proposals(memory: Memory, call: Call, request: rules.ProposalImport) -> rules.ImportedProposals:
    if request.corrections and request.dry_run:
        raise Invalid("`corrections` has no dry run. Leave out one of the two.")
    for rule in request.rules:
        require_usable_globs(rule.source, rule.paths)
    project = await project_of(memory, call)
    groups, notices = await recurring.find_recurring(memory.embedder, request.comments)
    corrections: list[list[earlier_sessions.Correction]] = []
    if request.corrections:
        corrections, more = await earlier_sessions.recurring_corrections(memory.store, memory.embedder, call.caller)
        notices += more

    def store(uow: UnitOfWork) -> rules.ImportedProposals:
        reply = imported_proposals.import_proposals(uow, project, request, groups)
        said = proposals.listed(uow, earlier_sessions.propose_recurring(uow, project, corrections))
        return reply.replace(proposals=[*reply.proposals, *said], notices=notices)

    return await memory.knowledge.write(call, store)


@routes.handle(rules.PROPOSAL_LIST)
async def list_proposals(memory: Memory, call: Call, request: rules.ProposalList) -> rules.Proposals:
    knowledge = await memory.knowledge.read()
    listed = proposals.list_open(knowledge, call.caller.project, request)
    offered = offers.list_offers(knowledge, "" if request.everywhere else call.caller.project)
    return listed.replace(proposals=[*offered, *listed.proposals][: request.limit], total=listed.total + len(offered))


@routes.handle(rules.PROPOSAL_SETTLE)
async def settle_proposal(memory: Memory, call: Call, request: rules.ProposalSettle) -> rules.Changed:
    knowledge, caller = await memory.knowledge.read(), call.caller
    if isinstance(knowledge.records.get(request.id), Offer):
        return await memory.knowledge.write(call, lambda uow: offers.settle_offer(uow, request))
    request = request.replace(id=knowledge.resolve(caller.project, request.id))
    if isinstance(entry := knowledge.records.get(request.id), Entry):
        if not request.confirm:
            raise Invalid(f"{entry.id} is a {entry.kind}, not a proposal. To end it, retire it.")
        code = await project_view(memory.code, caller, entry.cited_project or entry.project or caller.project)
        return await memory.knowledge.write(
            call, lambda uow: _with_warning(uow, proposals.reconfirm_entry(uow, code, request.id))
        )
    project_id = knowledge.get(Proposal, request.id).project
    if not request.confirm:
        return await memory.knowledge.write(call, lambda uow: proposals.drop(uow, request.id))
    origin, code = await origin_of(memory, project_id), await project_view(memory.code, caller, project_id)
    return await memory.knowledge.write(
        call, lambda uow: _with_warning(uow, proposals.confirm(uow, origin, code, request))
    )


def _with_warning(knowledge: Knowledge, reply: rules.Changed) -> rules.Changed:
    entry = knowledge.records.get(reply.id)
    warning = reach_warning(entry) if isinstance(entry, Rule) else ""
    return reply.replace(summary=f"{reply.summary} {warning}") if warning else reply
