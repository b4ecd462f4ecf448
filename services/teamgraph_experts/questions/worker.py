"""Works through the desks: one question at a time at each, under a lease, and many desks at once."""

import asyncio
import contextlib
import logging
import secrets
import time

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.experts import Answer
from teamgraph_contracts.operations.messages import MESSAGE_SEND, MessageSend
from teamgraph_core.errors import Invalid, NotFound, TeamgraphError, Unavailable
from teamgraph_core.redaction import redact
from teamgraph_experts.context import Experts
from teamgraph_experts.investigation.inquiry import Inquiry
from teamgraph_experts.investigation.investigate import investigate
from teamgraph_experts.questions.desks import Desk, Ticket
from teamgraph_runtime.tasks import cancel

log = logging.getLogger(__name__)

_LEASE_S = 9.0
_SWEEP_S = 3.0
_MOST_ATTEMPTS = 4
_QUOTED_CHARS = 300


class LeaseLost(Exception):
    """Another replica has the desk."""


async def work(experts: Experts) -> None:
    sittings: dict[str, asyncio.Task[None]] = {}
    try:
        while not experts.runtime.draining.is_set():
            news = experts.desks.news
            desks = await experts.desks.desks.items()
            sittings = {key: task for key, task in sittings.items() if not task.done()}
            for key, desk in desks.items():
                is_due = (desk.queue or desk.unmailed) and desk.held_until < time.time() and key not in sittings
                if is_due and len(sittings) < experts.settings.expert_concurrency:
                    sittings[key] = asyncio.create_task(Sitting(experts, key).run())
            await experts.runtime.pause(_SWEEP_S, news)
    except Unavailable:
        # Investigations outlast a short absence of the bus, and their tokens are paid for.
        await asyncio.gather(*sittings.values())
        raise
    finally:
        await cancel(*sittings.values())


class Sitting:
    """One turn at a desk: its first question, and any mail that is due."""

    def __init__(self, experts: Experts, key: str) -> None:
        self._experts = experts
        self._desks = experts.desks
        self._key = key
        self._holder = secrets.token_hex(6)

    async def run(self) -> None:
        try:
            desk = await self._desks.change_desk(self._key, self._held)
            async with asyncio.TaskGroup() as tasks:
                renewal = tasks.create_task(self._renew())
                if desk.queue:
                    desk = await self._answer_first(desk.queue[0])
                for id in desk.unmailed:
                    await self._mail(id)
                await cancel(renewal)
        except* LeaseLost:
            log.debug("another replica has the desk %s", self._key)
        except* TeamgraphError as errors:
            log.warning("the desk %s is tried again: %s", self._key, errors.exceptions[0])
        finally:
            with contextlib.suppress(Unavailable):
                if (await self._desks.change_desk(self._key, self._released)).queue:
                    await self._desks.announce()

    def _held(self, desk: Desk) -> Desk:
        if desk.holder != self._holder and desk.held_until > time.time():
            raise LeaseLost
        return desk.replace(holder=self._holder, held_until=time.time() + _LEASE_S)

    def _released(self, desk: Desk) -> Desk:
        return desk.replace(holder="", held_until=0) if desk.holder == self._holder else desk

    async def _renew(self) -> None:
        while True:
            await asyncio.sleep(_LEASE_S / 3)
            with contextlib.suppress(Unavailable):
                await self._desks.change_desk(self._key, self._held)

    async def _answer_first(self, id: str) -> Desk:
        try:
            ticket = await self._desks.change_ticket(id, lambda ticket: ticket.replace(attempts=ticket.attempts + 1))
            if not ticket.is_done:
                outcome = await self._outcome(ticket)
                ticket = await self._desks.change_ticket(
                    id, lambda ticket: ticket.replace(**outcome, late=ticket.awaited_until < time.time())
                )
            to_mail = [id] if ticket.late else []
        except NotFound:  # It expired in the queue.
            to_mail = []
        await self._desks.announce()
        return await self._desks.change_desk(
            self._key,
            lambda desk: desk.replace(queue=_without(desk.queue, id), unmailed=_without(desk.unmailed, id) + to_mail),
        )

    async def _outcome(self, ticket: Ticket) -> dict[str, Answer | dict[str, str]]:
        try:
            if ticket.attempts > _MOST_ATTEMPTS:
                raise Unavailable(
                    f"The experts service stopped {_MOST_ATTEMPTS} times during this question. Ask again."
                )
            inquiry = await Inquiry.open(self._experts, ticket.id, ticket.caller, ticket.domain, ticket.question)
            return {"answer": await investigate(inquiry)}
        except TeamgraphError as error:
            return {"error": {"code": error.code, "message": redact(error.message)}}
        except Exception:
            log.exception("the investigation %s failed", ticket.id)
            return {"error": {"code": "internal", "message": f"The investigation failed. See {ticket.id} in the log."}}

    async def _mail(self, id: str) -> None:
        if ticket := await self._desks.tickets.get(id):
            letter = MessageSend(to=ticket.caller.name, text=_letter(ticket), notice=True)
            sender = Caller.service(f"expert:{ticket.domain}", ticket.caller.project)
            try:
                await self._experts.runtime.bus.call(MESSAGE_SEND, letter, sender, key=id)
            except (NotFound, Invalid) as error:
                log.warning("the answer to %s cannot be mailed: %s", id, error.message)
        await self._desks.change_desk(self._key, lambda desk: desk.replace(unmailed=_without(desk.unmailed, id)))


def _without(ids: list[str], id: str) -> list[str]:
    return [other for other in ids if other != id]


def _letter(ticket: Ticket) -> str:
    heading = f"Your question {ticket.id} to the {ticket.domain} expert: {ticket.question[:_QUOTED_CHARS]}"
    if ticket.answer:
        return "\n\n".join([heading, ticket.answer.answer, *(ticket.answer.notices or [])])
    return f"{heading}\n\nIt failed, and there is no answer: {(ticket.error or {})['message']}"
