"""Answers queued questions: one at a time for each expert, under its lease, and for many experts at once."""

import asyncio
import contextlib
import logging
import time
from functools import partial

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.experts import Answer
from teamgraph_contracts.operations.messages import MESSAGE_SEND, MessageSend
from teamgraph_core.errors import Invalid, NotFound, TeamgraphError, Unavailable
from teamgraph_core.redaction import redact
from teamgraph_experts.context import Experts
from teamgraph_experts.investigation.context import Investigation
from teamgraph_experts.investigation.investigate import investigate
from teamgraph_experts.questions.queues import ExpertQueue, Ticket
from teamgraph_runtime.lease import Lease
from teamgraph_runtime.tasks import cancel

log = logging.getLogger(__name__)

_POLL_S = 3.0
_MAX_ATTEMPTS = 4
_QUOTED_CHARS = 300


async def answer_questions(experts: Experts) -> None:
    running: dict[str, asyncio.Task[None]] = {}
    try:
        while not experts.runtime.draining.is_set():
            changed = experts.queues.next_change
            states = await experts.queues.bucket.items()
            running = {key: task for key, task in running.items() if not task.done()}
            for key, state in states.items():
                is_due = bool(state.queue or state.unmailed) and not state.is_held and key not in running
                if is_due and len(running) < experts.settings.expert_concurrency:
                    running[key] = asyncio.create_task(_serve_under_lease(experts, key))
            await experts.runtime.pause(_POLL_S, changed)
    except Unavailable:
        # Investigations outlast a short absence of the bus, and their tokens are paid for.
        await asyncio.gather(*running.values())
        raise
    finally:
        await cancel(*running.values())


async def _serve_under_lease(experts: Experts, key: str) -> None:
    lease = Lease(experts.queues.bucket, key, experts.runtime.health.instance)
    try:
        await lease.run(partial(_serve, experts, key), survives_outage=True)
    except TeamgraphError as error:
        log.warning("the queue %s is tried again: %s", key, error)
    finally:
        with contextlib.suppress(Unavailable):
            if (await experts.queues.get(key)).queue:
                await experts.queues.publish_change()


async def _serve(experts: Experts, key: str) -> None:
    """Answer the next queued question and mail late answers."""
    queues = experts.queues
    state = await queues.get(key)
    if state.queue:
        first = state.queue[0]
        is_late = await _answer(experts, first)
        await queues.publish_change()
        state = await queues.bucket.update(key, partial(_dequeue, id=first, to_mail=is_late))
    for id in state.unmailed:
        await _mail(experts, id)
        await queues.bucket.update(key, partial(_dequeue, id=id, to_mail=False))


def _dequeue(state: ExpertQueue, id: str, to_mail: bool) -> ExpertQueue:
    """Remove a ticket from both lists, and put it at the end of `unmailed` if it is still `to_mail`."""
    unmailed = [other for other in state.unmailed if other != id]
    return state.replace(
        queue=[other for other in state.queue if other != id], unmailed=[*unmailed, id] if to_mail else unmailed
    )


async def _answer(experts: Experts, id: str) -> bool:
    """Store a ticket's outcome, and return whether it came after its caller had stopped waiting."""
    try:
        ticket = await experts.queues.change_ticket(id, lambda ticket: ticket.replace(attempts=ticket.attempts + 1))
        if not ticket.is_done:
            outcome = await _outcome(experts, ticket)
            ticket = await experts.queues.change_ticket(
                id, lambda ticket: ticket.replace(**outcome, late=ticket.awaited_until < time.time())
            )
    except NotFound:  # It expired in the queue.
        return False
    return ticket.late


async def _outcome(experts: Experts, ticket: Ticket) -> dict[str, Answer | dict[str, str]]:
    try:
        if ticket.attempts > _MAX_ATTEMPTS:
            raise Unavailable(f"The experts service stopped {_MAX_ATTEMPTS} times during this question. Ask again.")
        investigation = await Investigation.open(experts, ticket.id, ticket.caller, ticket.domain, ticket.question)
        return {"answer": await investigate(investigation)}
    except TeamgraphError as error:
        return {"error": {"code": error.code, "message": redact(error.message)}}
    except Exception:
        log.exception("the investigation %s failed", ticket.id)
        return {"error": {"code": "internal", "message": f"The investigation failed. See {ticket.id} in the log."}}


async def _mail(experts: Experts, id: str) -> None:
    if ticket := await experts.queues.tickets.get(id):
        message = MessageSend(to=ticket.caller.name, text=_mail_text(ticket), notice=True)
        sender = Caller.service(f"expert:{ticket.domain}", ticket.caller.project)
        try:
            await experts.runtime.bus.call(MESSAGE_SEND, message, sender, key=id)
        except (NotFound, Invalid) as error:
            log.warning("the answer to %s cannot be mailed: %s", id, error.message)


def _mail_text(ticket: Ticket) -> str:
    heading = f"Your question {ticket.id} to the {ticket.domain} expert: {ticket.question[:_QUOTED_CHARS]}"
    if ticket.answer:
        return "\n\n".join([heading, ticket.answer.answer, *(ticket.answer.notices or [])])
    return f"{heading}\n\nIt failed, and there is no answer: {(ticket.error or {})['message']}"
