"""A project's recent cycles, and how far the current one has got. No I/O."""

from collections import Counter
from datetime import datetime, timedelta
from typing import Self

from teamgraph_contracts.models import Model
from teamgraph_contracts.operations.maintenance import Cycle, Findings, Step

CYCLES_KEPT = 24
_KEYS_KEPT = 50
_SENTENCES_KEPT = 20


class Bookmark(Model):
    task: str = ""
    """The task to go on with. A cycle that meets one it does not know starts over."""
    after: str = ""


class Logbook(Model):
    opened: datetime
    cycles: list[Cycle] = []
    """Oldest first. At most one is running, and at most one is queued behind it."""
    bookmark: Bookmark = Bookmark()
    unswept: dict[str, str] = {}
    """By task, where its sweep of a large project goes on in the next scheduled cycle."""
    redacted: dict[str, int] = {}
    """By task, the version of the rules for secrets with which it last went through all that is stored."""
    requests: dict[str, int] = {}
    """The cycle that each idempotency key was given."""

    @property
    def under_way(self) -> Cycle | None:
        return next((cycle for cycle in self.cycles if cycle.state != "finished"), None)

    @property
    def last_finished(self) -> Cycle | None:
        return next((cycle for cycle in reversed(self.cycles) if cycle.state == "finished"), None)

    @property
    def waiting_since(self) -> datetime:
        last = self.last_finished
        return (last and last.finished) or self.opened

    def cycle(self, number: int) -> Cycle | None:
        return next((cycle for cycle in self.cycles if cycle.number == number), None)

    def next_due(self, every_s: float) -> datetime | None:
        return self.waiting_since + timedelta(seconds=every_s) if every_s else None

    def queued(self, key: str, requested_by: str | None) -> Self:
        """Requests share a cycle that has not begun. One that is running may have passed what they came for."""
        if key in self.requests:
            return self
        last = self.cycles[-1] if self.cycles else Cycle(number=0, state="finished")
        cycle = last if last.state == "queued" else Cycle(number=last.number + 1)
        requests = [*self.requests.items(), (key, cycle.number)][-_KEYS_KEPT:]
        return self.having(cycle.replace(requested_by=cycle.requested_by or requested_by)).replace(
            requests=dict(requests)
        )

    def having(self, cycle: Cycle) -> Self:
        by_number = {each.number: each for each in (*self.cycles, cycle)}
        return self.replace(cycles=list(by_number.values())[-CYCLES_KEPT:])


def with_findings(step: Step, found: Findings, seconds: float) -> Step:
    return step.replace(
        changed=dict(Counter(step.changed) + Counter(found.changed)),
        expired=dict(Counter(step.expired) + Counter(found.expired)),
        checked=dict(Counter(step.checked) + Counter(found.checked)),
        problems=list(dict.fromkeys([*step.problems, *found.problems]))[:_SENTENCES_KEPT],
        notices=list(dict.fromkeys([*step.notices, *found.notices]))[:_SENTENCES_KEPT],
        seconds=round(step.seconds + seconds, 3),
    )
