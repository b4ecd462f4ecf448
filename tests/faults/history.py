"""What the clients did and saw, in order, and the checker that judges it. No I/O.

Every write carries a word that nothing else has, so a word stands for its write wherever it turns up.
"""

import itertools
import threading
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

KINDS = ("lost", "duplicated", "crossed", "revived", "unexplained")
NEVER = float("inf")


class Reader(NamedTuple):
    project: str
    agent: str


class Finding(NamedTuple):
    kind: str
    word: str
    detail: str


@dataclass
class Write:
    """Moments are ticks of the history's clock. A write that was never acknowledged may have happened, or not."""

    word: str
    kind: str
    readers: frozenset[Reader]
    """Who may see it."""
    acknowledged: float = NEVER
    removing: float = NEVER
    """When a call that removes it was first sent: an edit, a forget, or a message's acknowledgement."""
    removed: float = NEVER
    claims: list[str] = field(default_factory=list)
    """Of a task: the agents who were told that it is theirs."""


@dataclass(frozen=True)
class Read:
    reader: Reader
    began: int
    ended: int
    sought: frozenset[str]
    """The words that this read had to show, if they were stored and the reader may see them."""
    seen: tuple[tuple[str, str], ...]
    """Each word that it showed, with the id of the entry that held it."""


class History:
    def __init__(self):
        self.writes = {}
        self.reads = []
        self.errors = []
        """Replies that no fault excuses, such as a 500."""
        self._clock = itertools.count(1)
        self._lock = threading.Lock()

    def now(self):
        with self._lock:
            return next(self._clock)

    def begin(self, word, kind, readers):
        self.writes[word] = Write(word, kind, frozenset(readers))
        return self.writes[word]

    def saw(self, reader, began, sought, seen):
        self.reads.append(Read(reader, began, self.now(), frozenset(sought), tuple(seen)))


def check(history):
    """Every way in which the history breaks a promise, once for each word."""
    findings = [*history.errors, *_duplicates(history)]
    for read in history.reads:
        findings += _missing(history.writes, read)
        findings += _improper(history.writes, read)
    return sorted({(finding.kind, finding.word): finding for finding in reversed(findings)}.values())


def _missing(writes, read):
    for word in read.sought - {word for word, _ in read.seen}:
        write = writes[word]
        if read.reader in write.readers and write.acknowledged < read.began and read.ended < write.removing:
            yield Finding("lost", word, f"{read.reader} did not find this {write.kind} at {read.began}")


def _improper(writes, read):
    for word, id in read.seen:
        write = writes.get(word)
        if write is None:
            yield Finding("unexplained", word, f"{read.reader} saw it in {id}, and nobody wrote it")
        elif read.reader not in write.readers:
            yield Finding("crossed", word, f"{read.reader} saw this {write.kind} in {id} at {read.began}")
        elif write.removed < read.began:
            yield Finding("revived", word, f"{read.reader} saw this {write.kind} at {read.began}, after its removal")


def _duplicates(history):
    ids = defaultdict(set)
    for read in history.reads:
        for word, id in read.seen:
            ids[word].add(id)
    for word, write in history.writes.items():
        if len(ids[word]) > 1:
            yield Finding("duplicated", word, f"this {write.kind} has the ids {sorted(ids[word])}")
        if len(write.claims) > 1:
            yield Finding("duplicated", word, f"this task was given to {write.claims}")
