"""One run: work under faults, audit, and then prove that the checker would have noticed."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial

from tests.faults import faults
from tests.faults.agent import LANES, POLICY, Agent
from tests.faults.history import KINDS, NEVER, check

_PROJECTS = 2
_TRICKLE_S = 0.25


class Throttle:
    """Lets the agents work at full speed, but only as far as the faults have come."""

    def __init__(self):
        self.done = 0
        self._allowed = self._begun = 0
        self._over = False
        self._changed = threading.Condition()

    def drive(self, agent):
        try:
            while self._take_turn():
                agent.act()
                with self._changed:
                    self.done += 1
                    self._changed.notify_all()
        finally:
            self.end()

    def allow(self, operations):
        with self._changed:
            self._allowed = operations
            self._changed.notify_all()

    def reach(self, operations):
        with self._changed:
            self._changed.wait_for(lambda: self._over or self.done >= operations)

    def end(self):
        with self._changed:
            self._over = True
            self._changed.notify_all()

    def _take_turn(self):
        with self._changed:
            self._changed.wait_for(lambda: self._over or self._begun < self._allowed)
            self._begun += 1
            return not self._over


def run(stage, history, *, operations, count, seed, only=(), tell=print):
    """Returns the figures."""
    began, chance = time.monotonic(), random.Random(seed)
    projects = [stage.project(POLICY) for _ in range(_PROJECTS)]
    agents = [
        Agent(stage.gateways, project, name, history, random.Random(chance.random()))
        for project in projects
        for name in LANES
    ]
    catalogue = faults.catalogue(stage)
    schedule = faults.schedule([name for name in catalogue if not only or name in only], count, chance)
    recoveries_s = []
    with _working(agents) as pace:
        for number, name in enumerate(schedule):
            fault = partial(catalogue[name], stage, random.Random(chance.random()))
            _strike(fault, pace, range(number * operations // count, (number + 1) * operations // count))
            struck = time.monotonic()
            stage.recover()
            recoveries_s.append(time.monotonic() - struck)
            tell(f"{number + 1}/{count} {name}: ready after {recoveries_s[-1]:.1f} s")
        pace.allow(operations)
        pace.reach(operations)
    counts = sum((agent.counts for agent in agents), Counter())
    _audit(agents)
    findings = check(history)
    return {
        "operations": pace.done,
        **{name: counts[name] for name in ("acknowledged", "abandoned", "failed attempts")},
        "acknowledged writes": sum(write.acknowledged < NEVER for write in history.writes.values()),
        "reads checked": len(history.reads),
        "faults": dict(sorted(Counter(schedule).items())),
        "unexpected exits": dict(stage.unexpected_exits),
        "slowest recovery, s": round(max(recoveries_s, default=0)),
        **{kind: sum(finding.kind == kind for finding in findings) for kind in KINDS},
        "findings": [" ".join(finding) for finding in findings],
        "planted faults missed": _missed_by_the_checker(agents, history),
        "minutes": round((time.monotonic() - began) / 60, 1),
    }


def _strike(fault, pace, share):
    """Of its share of the operations, half run at full speed as it begins, some while it lasts, and the rest after."""
    quarter = len(share) // 4
    pace.allow(share.start + 2 * quarter)
    pace.reach(share.start + quarter)
    with ThreadPoolExecutor(1) as thread:
        lasting = thread.submit(fault)
        for allowed in share[2 * quarter : 3 * quarter]:
            if not wait([lasting], _TRICKLE_S).done:
                pace.allow(allowed + 1)
    lasting.result()
    pace.allow(share.stop)


@contextmanager
def _working(agents):
    pace, threads = Throttle(), ThreadPoolExecutor(len(agents))
    working = [threads.submit(pace.drive, agent) for agent in agents]
    try:
        yield pace
    except BaseException:
        for agent in agents:
            agent.patience_s = 0
        raise
    finally:
        pace.end()
        threads.shutdown()
    for each in working:
        each.result()


def _audit(agents):
    with ThreadPoolExecutor(len(agents)) as threads:
        list(threads.map(Agent.audit, agents))


def _missed_by_the_checker(agents, history):
    """Lose, repeat, leak and revive a note in the real deployment, behind the history's back."""
    author, colleague = agents[:2]
    lost, duplicated, crossed, revived = (author.save("private", may_give_up=False) for _ in range(4))
    author.forget(revived)
    author.call("memory_forget", id=author.notes[lost.word])
    author.call("memory_save", text=duplicated.word, lane="private")
    author.call("memory_edit", id=author.notes[crossed.word], lane="shared")
    author.call("memory_save", text=revived.word, lane="private")
    planted = {"lost": lost, "duplicated": duplicated, "crossed": crossed, "revived": revived}
    for agent in (author, colleague):
        for write in planted.values():
            agent.search(write.word)
    found = {(finding.kind, finding.word) for finding in check(history)}
    return [kind for kind, write in planted.items() if (kind, write.word) not in found]
