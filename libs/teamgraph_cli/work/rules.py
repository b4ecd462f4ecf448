"""The rules of unattended work, as plain functions: when to stop a turn, when to try again, and when to give up."""

import signal
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from teamgraph_contracts.evidence import Tokens

Outcome = Literal["landed", "ready", "stopped", "interrupted", "failed"]
Ending = Literal["finished", "asked", "died", "stalled"]
"""How a turn ended that left its request open. `asked` means that a question of the agent's is unanswered."""
Interruption = Literal["stalled", "waiting", "lingering"]

MAX_REMINDERS = 2
MAX_QUESTIONS = 8
COMMAND_ALLOWANCE = 3
"""A tool may be silent this many times as long as a model."""
LINGER_S = 60.0
MAX_FAILED_RUNS = 3
"""So many failures in a row point to a cause that would fail every task, such as a provider that is down."""
_MAX_WAITS = 3
_FIRST_BACKOFF_S = 2.0
_MAX_BACKOFF_S = 300.0
_EXIT_CODES: dict[Outcome, int] = {"interrupted": 130, "failed": 1, "stopped": 3}
"""In the order in which they decide for several runs. 2 is taken by a wrong command line."""


class Limits(NamedTuple):
    max_minutes: float | None = None
    max_tokens: int | None = None
    stall_minutes: float = 10
    retries: int = 4


@dataclass(frozen=True)
class Attempts:
    """The turns that have left one request open."""

    failures: int = 0
    reminders: int = 0
    questions: int = 0
    last: Ending | None = None
    not_before: float = 0

    def after(self, ending: Ending, now: float) -> "Attempts":
        if ending == "finished":
            return replace(self, last=ending, reminders=self.reminders + 1)
        if ending == "asked":
            return replace(self, last=ending, questions=self.questions + 1)
        backoff_s = min(_FIRST_BACKOFF_S * 4 ** min(self.failures, 10), _MAX_BACKOFF_S)
        return replace(self, last=ending, failures=self.failures + 1, not_before=now + backoff_s)

    def paused(self, now: float, seconds: float) -> "Attempts":
        return replace(self, not_before=now + seconds)

    @property
    def count(self) -> int:
        return self.failures + self.reminders + self.questions

    def are_used_up(self, limits: Limits) -> bool:
        return self.failures > limits.retries or self.reminders > MAX_REMINDERS or self.questions > MAX_QUESTIONS


def budgeted(tokens: Tokens) -> int:
    """Return what counts against `--max-tokens`. Reads from a cache do not: every call repeats the conversation."""
    return tokens.input + tokens.output


def spent_budget(limits: Limits, elapsed_s: float, tokens: int) -> str | None:
    """Return a sentence that says which budget is spent, or None."""
    if limits.max_minutes is not None and elapsed_s >= limits.max_minutes * 60:
        return f"The time is up (--max-minutes {limits.max_minutes:g})."
    if limits.max_tokens is not None and tokens >= limits.max_tokens:
        return f"{tokens:,} tokens are spent (--max-tokens {limits.max_tokens})."
    return None


def interruption(
    limits: Limits, *, silent_s: float, in_tool: bool, tools: Sequence[str], unasked_s: float | None
) -> Interruption | None:
    """Return why a turn is to be ended, or None. `unasked_s` is how long nothing has been asked of its agent."""
    # Waiting for mail costs a model call each minute, and we can wait for nothing.
    waits = _MAX_WAITS if unasked_s is None else 1
    if list(tools[-waits:]) == ["message_wait"] * waits:
        return "waiting"
    if unasked_s is not None and unasked_s >= LINGER_S:
        return "lingering"
    allowed_s = limits.stall_minutes * 60 * (COMMAND_ALLOWANCE if in_tool else 1)
    return "stalled" if silent_s >= allowed_s else None


def ending(*, stalled: bool, died: bool, asked: bool, prompted: bool) -> Ending | None:
    """Return what a turn that left a request open counts as, or None if the agent did as it was told.

    `prompted` is whether the turn began with that request. One that came later need not be done in the same turn.
    """
    if stalled:
        return "stalled"
    if died:
        return "died"
    if asked:
        return "asked"
    return "finished" if prompted else None


def describe_exit(status: int, error: str, complaint: str) -> str:
    """Say how a client ended, given the error that it stated and the last lines of its standard error."""
    # A client that is killed has no time to say why, so those lines are only its usual warnings.
    for number in (signal.SIGKILL, signal.SIGTERM):
        if status in (128 + number, -number):
            return f"was killed ({number.name})"
    said = error or complaint
    return f"exited with {status}{f': {said}' if said else ''}"


def keeps_failing(failures: Sequence[bool]) -> bool:
    """Return whether no further task is to be taken, given for each new run so far whether it failed or was blocked."""
    return sum(failures[-MAX_FAILED_RUNS:]) == MAX_FAILED_RUNS


def larger_count(counts: Iterable[Tokens]) -> Tokens:
    """Merge counts of one conversation. Its transcript lacks the cost, and a client that was killed states nothing."""
    known = list(counts)
    return Tokens(
        input=max(count.input for count in known),
        cached=max(count.cached for count in known),
        output=max(count.output for count in known),
        cost_usd=max((count.cost_usd for count in known if count.cost_usd is not None), default=None),
    )


def exit_code(outcomes: Iterable[Outcome]) -> int:
    found = set(outcomes)
    return next((code for outcome, code in _EXIT_CODES.items() if outcome in found), 0)
