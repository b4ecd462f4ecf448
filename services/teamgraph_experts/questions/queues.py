"""Each expert's queue, kept on the bus so that it outlives a replica. Times are Unix seconds."""

import asyncio
import time
from collections.abc import Callable

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import Empty, Model
from teamgraph_contracts.operations.experts import DESKS_CHANGED, Answer
from teamgraph_core.errors import Busy, NotFound
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.context import Runtime

MOST_QUEUED = 50
_KEPT_S = 24 * 3600
_POLL_S = 2.0


class Ticket(Model):
    """One question, and in the end either its answer or its error."""

    id: str
    caller: Caller
    domain: str
    question: str
    awaited_until: float
    """An outcome that comes after this goes by mail."""
    attempts: int = 0
    answer: Answer | None = None
    error: dict[str, str] | None = None
    late: bool = False

    @property
    def is_done(self) -> bool:
        return bool(self.answer or self.error)

    @property
    def desk(self) -> str:
        return desk_key(self.caller.project, self.domain)


class Desk(Model):
    queue: list[str] = []
    unmailed: list[str] = []
    holder: str = ""
    held_until: float = 0


def desk_key(project: str, domain: str) -> str:
    return f"{project}/{domain}"


class Desks:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.desks = Bucket(runtime.bus.streams, "TG_EXPERT_DESKS", Desk)
        self.tickets = Bucket(runtime.bus.streams, "TG_EXPERT_TICKETS", Ticket, ttl_s=_KEPT_S)
        self.news = asyncio.Event()
        """Set at the next change on any replica. Take it before reading, and no change is missed."""

    def hear(self) -> None:
        heard, self.news = self.news, asyncio.Event()
        heard.set()

    async def announce(self) -> None:
        await self._runtime.bus.publish(DESKS_CHANGED, Empty())

    async def submit(self, new: Ticket) -> str:
        """Returns the id to wait for: an earlier one, if the caller has this question queued already. Raises Busy."""

        def enqueue(desk: Desk) -> Desk:
            if new.id in desk.queue:
                return desk
            if len(desk.queue) >= MOST_QUEUED:
                raise Busy(
                    f"The {new.domain} expert has {MOST_QUEUED} questions queued, which is the limit. Ask later."
                )
            return desk.replace(queue=[*desk.queue, new.id])

        for id in (await self.desks.get(new.desk) or Desk()).queue:
            queued = await self.tickets.get(id)
            if queued and not queued.is_done and (queued.caller, queued.question) == (new.caller, new.question):
                return id
        if not (await self.tickets.change(new.id, lambda ticket: ticket or new)).is_done:
            await self.change_desk(new.desk, enqueue)
            await self.announce()
        return new.id

    async def wait(self, id: str, timeout_s: float) -> Ticket:
        """The ticket once it is done. If time runs out first, it is marked for mail in the same step."""
        deadline = time.time() + timeout_s
        news = self.news
        ticket = await self._await_until(id, deadline + _POLL_S)
        while not ticket.is_done:
            left_s = deadline - time.time()
            if left_s <= 0 or self._runtime.draining.is_set():
                return await self._await_until(id, 0)
            await self._runtime.pause(min(left_s, _POLL_S), news)
            news = self.news
            ticket = await self.tickets.get(id) or ticket
        return ticket

    async def change_desk(self, key: str, decide: Callable[[Desk], Desk]) -> Desk:
        return await self.desks.change(key, lambda desk: decide(desk or Desk()))

    async def change_ticket(self, id: str, decide: Callable[[Ticket], Ticket]) -> Ticket:
        """A ticket that is done stays as it is. Raises NotFound."""

        def if_open(ticket: Ticket | None) -> Ticket:
            if ticket is None:
                raise unknown_question(id)
            return ticket if ticket.is_done else decide(ticket)

        return await self.tickets.change(id, if_open)

    async def _await_until(self, id: str, moment: float) -> Ticket:
        return await self.change_ticket(id, lambda ticket: ticket.replace(awaited_until=moment))


def unknown_question(id: str) -> NotFound:
    return NotFound(f"You asked no question {id!r} in the last day. Ask again with query_expert.")
