"""Counts a session's tokens from its transcripts, and spools the total. Counts are no content, so no mode stops it."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NotRequired, TypedDict, cast

from teamgraph_core.client.http import Endpoint
from teamgraph_core.local.state_files import read_state, write_state
from teamgraph_hook.capture.spool import Spool
from teamgraph_hook.capture.transcripts import Bookmark, bookmark_at, read_rows
from teamgraph_hook.clients import adapter_for
from teamgraph_hook.clients.adapter import Adapter
from teamgraph_hook.endpoints import Empty
from teamgraph_hook.events import Usage
from teamgraph_hook.records import SessionRecord

_MAX_SESSION_CHARACTERS = 200
_BEFORE_ANY_STEP = "2000-01-01T00:00:00+00:00"


class Tokens(TypedDict):
    input: int
    cached: int
    output: int
    cost_usd: NotRequired[float]


class UsageReport(TypedDict):
    session: str
    tokens: Tokens
    at: NotRequired[str]


class Ledger(TypedDict):
    """What has been counted of a session. The keys are stored names."""

    total: Tokens
    bookmarks: dict[str, tuple[int, str]]
    """How far each transcript has been read, by its path."""
    counted: dict[str, tuple[int, int, int]]
    """The highest input, cached and output counts that were seen for each `Usage.id`."""
    latest: float
    """When the last counted reply was made."""
    stated_cost_usd: float
    has_foreign_cost: bool
    """Whether the client's next statement of cost includes replies that are not this session's to count."""


USAGE_REPORT = Endpoint("usage_report", UsageReport, Empty)


def count_tokens(record: SessionRecord, until: float = math.inf) -> None:
    """Count the replies made before `until`, and spool the session's total if it grew. Raises OSError or Busy.

    Only the worker that holds the lock of the session's spool may call it.
    """
    state = record.load()
    transcript = Path(state.get("transcript", ""))
    if state.get("unattended") or "identity" not in state or not transcript.is_file():
        return
    adapter = adapter_for(state["client"])
    ledger = cast(Ledger, read_state(record.usage_file)) or new_ledger()
    before = ledger["total"].copy()
    for file in [*adapter.subagent_transcripts(str(transcript), record.session), str(transcript)]:
        read_usage(ledger, adapter, Path(file), state.get("tokens_since", 0), until)
    # `teamgraph work` reports under the client's own id, and the two totals of one conversation differ.
    session = f"transcript:{record.session}"[:_MAX_SESSION_CHARACTERS]
    for report in _reports(session, before, ledger):
        Spool(record.folder, state["identity"]).add_call("turns", USAGE_REPORT, report, state.get("root", ""))
    write_state(record.usage_file, ledger)


def new_ledger() -> Ledger:
    total = Tokens(input=0, cached=0, output=0)
    return Ledger(total=total, bookmarks={}, counted={}, latest=0, stated_cost_usd=0, has_foreign_cost=False)


def read_usage(ledger: Ledger, adapter: Adapter, transcript: Path, since: float, until: float) -> None:
    """Add what a transcript has gained since it was last read, as far as the first reply after `until`.

    Replies from before `since` add nothing: a fork begins with a copy of another session's.
    """
    with transcript.open("rb") as file:
        after = Bookmark(*ledger["bookmarks"].get(str(transcript), ()))
        offset = None
        for row, end in read_rows(adapter, file, after):
            if usage := adapter.usage(row):
                made_at = _seconds(usage.time)
                if made_at is not None and made_at > until:
                    break
                _add_usage(ledger, usage, made_at, since)
            elif (cost_usd := adapter.cost_usd(row)) is not None:
                _add_cost(ledger, cost_usd)
            offset = end
        if offset is not None:
            ledger["bookmarks"][str(transcript)] = bookmark_at(file, offset)


def _reports(session: str, before: Tokens, ledger: Ledger) -> Iterator[UsageReport]:
    total = ledger["total"]
    counts = Tokens(input=total["input"], cached=total["cached"], output=total["output"])
    if (counts["input"], counts["cached"], counts["output"]) != (before["input"], before["cached"], before["output"]):
        report = UsageReport(session=session, tokens=counts)
        if ledger["latest"]:
            report["at"] = datetime.fromtimestamp(ledger["latest"], UTC).isoformat()
        yield report
    # A client states the cost of a whole conversation, which may span many runs, so it counts for the agent alone.
    if total.get("cost_usd") != before.get("cost_usd"):
        yield UsageReport(session=session, tokens=total, at=_BEFORE_ANY_STEP)


def _add_usage(ledger: Ledger, usage: Usage, made_at: float | None, since: float) -> None:
    input_before, cached_before, output_before = ledger["counted"].get(usage.id, (0, 0, 0))
    input, cached = max(usage.input, input_before), max(usage.cached, cached_before)
    output = max(usage.output, output_before)
    if (input, cached, output) == (input_before, cached_before, output_before):
        return
    ledger["counted"][usage.id] = (input, cached, output)
    if made_at is not None and made_at < since:
        ledger["has_foreign_cost"] = True
        return
    ledger["total"]["input"] += input - input_before
    ledger["total"]["cached"] += cached - cached_before
    ledger["total"]["output"] += output - output_before
    ledger["latest"] = max(ledger["latest"], made_at or 0)


def _add_cost(ledger: Ledger, stated_usd: float) -> None:
    growth = stated_usd - ledger["stated_cost_usd"]
    if growth <= 0:
        return
    if not ledger["has_foreign_cost"]:
        ledger["total"]["cost_usd"] = ledger["total"].get("cost_usd", 0) + growth
    ledger.update({"stated_cost_usd": stated_usd, "has_foreign_cost": False})


def _seconds(time: str) -> float | None:
    try:
        return datetime.fromisoformat(time).timestamp()
    except (ValueError, OverflowError):
        return None
