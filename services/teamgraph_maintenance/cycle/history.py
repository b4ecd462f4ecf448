"""A project's recent cycles, and how far the current one has got. No I/O."""

from collections import Counter
from datetime import datetime, timedelta
from typing import Self

from teamgraph_contracts.models import Model
from teamgraph_contracts.operations.maintenance import Cycle, Findings, Step

CYCLES_KEPT = 24
_KEYS_KEPT = 50
_MESSAGES_KEPT = 20


class Checkpoint(Model):
    task: str = ""
    """The task to resume. If it is unknown, the cycle starts over."""
    after: str = ""


class CycleHistory(Model):
    opened: datetime
    """When the history was created. The first cycle falls due one interval later."""
    cycles: list[Cycle] = []
    """Oldest first. At most one is running, and at most one is queued behind it."""
    bookmark: Checkpoint = Checkpoint()
    unswept: dict[str, str] = {}
    """For each sweep, the cursor at which the next scheduled cycle resumes it."""
    redacted: dict[str, int] = {}
    """For each redaction task, the version of the redaction rules with which it last finished."""
    requests: dict[str, int] = {}
    """The number of the cycle that each idempotency key was given."""

    @property
    def under_way(self) -> Cycle | None:
        return next((cycle for cycle in self.cycles if cycle.state != "finished"), None)

    @property
    def last_finished(self) -> Cycle | None:
        return next((cycle for cycle in reversed(self.cycles) if cycle.state == "finished"), None)

    @property
    def waiting_since(self) -> datetime:
        last = self.last_finished
        return last.finished if last and last.finished else self.opened

    def cycle(self, number: int) -> Cycle | None:
        return next((cycle for cycle in self.cycles if cycle.number == number), None)

    def next_due(self, every_s: float) -> datetime | None:
        return self.waiting_since + timedelta(seconds=every_s) if every_s else None

    def with_request(self, key: str, requested_by: str | None) -> Self:
        """Queue a cycle, or join the queued one. A running cycle is not joined: it may be past what was wanted."""
        if key in self.requests:
            return self
        last = self.cycles[-1] if self.cycles else Cycle(number=0, state="finished")
        cycle = last if last.state == "queued" else Cycle(number=last.number + 1)
        requests = [*self.requests.items(), (key, cycle.number)][-_KEYS_KEPT:]
        cycle = cycle.replace(requested_by=cycle.requested_by or requested_by)
        return self.with_cycle(cycle).replace(requests=dict(requests))

    def with_cycle(self, cycle: Cycle) -> Self:
        by_number = {each.number: each for each in (*self.cycles, cycle)}
        return self.replace(cycles=list(by_number.values())[-CYCLES_KEPT:])


def with_findings(step: Step, found: Findings, seconds: float) -> Step:
    return step.replace(
        changed=dict(Counter(step.changed) + Counter(found.changed)),
        expired=dict(Counter(step.expired) + Counter(found.expired)),
        checked=dict(Counter(step.checked) + Counter(found.checked)),
        problems=list(dict.fromkeys([*step.problems, *found.problems]))[:_MESSAGES_KEPT],
        notices=list(dict.fromkeys([*step.notices, *found.notices]))[:_MESSAGES_KEPT],
        seconds=round(step.seconds + seconds, 3),
    )
