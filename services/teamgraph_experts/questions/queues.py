"""Each expert's queue of questions, kept on the bus so that it outlives a replica. Times are Unix seconds.

An expert answers one question at a time, so its queue is a record under a lease and not a shared work queue.
"""

import asyncio
import time
from collections.abc import Callable

from pydantic import Field

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import Empty, Model
from teamgraph_contracts.operations.experts import EXPERT_QUEUES_CHANGED, Answer
from teamgraph_core.errors import Busy, NotFound
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.lease import LeaseRecord

MAX_QUEUED = 50
_TICKET_TTL_S = 24 * 3600
_POLL_S = 2.0


class Ticket(Model):
    """A question and, once it is done, its answer or its error."""

    id: str
    caller: Caller
    domain: str
    question: str
    awaited_until: float
    """An outcome that comes after this time is mailed."""
    attempts: int = 0
    answer: Answer | None = None
    error: dict[str, str] | None = None
    late: bool = False

    @property
    def is_done(self) -> bool:
        return bool(self.answer or self.error)


class ExpertQueue(LeaseRecord):
    until: float = Field(default=0, alias="held_until")
    queue: list[str] = []
    """The ids of the open tickets, oldest first."""
    unmailed: list[str] = []
    """The ids of the tickets whose outcome is still to be mailed."""


def queue_key(project: str, domain: str) -> str:
    return f"{project}/{domain}"


class ExpertQueues:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.bucket = Bucket(runtime.bus.streams, "TG_EXPERT_DESKS", ExpertQueue)
        self.tickets = Bucket(runtime.bus.streams, "TG_EXPERT_TICKETS", Ticket, ttl_s=_TICKET_TTL_S)
        self.next_change = asyncio.Event()
        """Set at the next change on any replica. Take it before reading, so that no change is missed."""

    def wake_waiters(self) -> None:
        self.next_change.set()
        self.next_change = asyncio.Event()

    async def publish_change(self) -> None:
        await self._runtime.bus.publish(EXPERT_QUEUES_CHANGED, Empty())

    async def get(self, key: str) -> ExpertQueue:
        return await self.bucket.get(key) or ExpertQueue()

    async def submit(self, new: Ticket) -> str:
        """Queue a ticket and return its id, or that of the caller's open ticket with the same question. Raises Busy."""

        def enqueue(state: ExpertQueue) -> ExpertQueue:
            if new.id in state.queue:
                return state
            if len(state.queue) >= MAX_QUEUED:
                raise Busy(f"The {new.domain} expert has {MAX_QUEUED} questions queued, which is the limit. Ask later.")
            return state.replace(queue=[*state.queue, new.id])

        key = queue_key(new.caller.project, new.domain)
        for id in (await self.get(key)).queue:
            queued = await self.tickets.get(id)
            if queued and not queued.is_done and (queued.caller, queued.question) == (new.caller, new.question):
                return id
        if not (await self.tickets.change(new.id, lambda ticket: ticket or new)).is_done:
            await self.bucket.update(key, enqueue)
            await self.publish_change()
        return new.id

    async def wait(self, id: str, timeout_s: float) -> Ticket:
        """Return the ticket once it is done. If time runs out first, mark it atomically to be mailed."""
        deadline = time.time() + timeout_s
        changed = self.next_change
        ticket = await self.change_ticket(id, lambda ticket: ticket.replace(awaited_until=deadline + _POLL_S))
        while not ticket.is_done:
            left_s = deadline - time.time()
            if left_s <= 0 or self._runtime.draining.is_set():
                return await self.change_ticket(id, lambda ticket: ticket.replace(awaited_until=0))
            await self._runtime.pause(min(left_s, _POLL_S), changed)
            changed = self.next_change
            ticket = await self.tickets.get(id) or ticket
        return ticket

    async def change_ticket(self, id: str, decide: Callable[[Ticket], Ticket]) -> Ticket:
        """Change a ticket unless it is done. Raises NotFound."""

        def if_open(ticket: Ticket | None) -> Ticket:
            if ticket is None:
                raise question_not_found(id)
            return ticket if ticket.is_done else decide(ticket)

        return await self.tickets.change(id, if_open)


def question_not_found(id: str) -> NotFound:
    return NotFound(f"You asked no question {id!r} in the last day. Ask again with query_expert.")
