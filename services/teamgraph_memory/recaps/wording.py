"""Words a recap in about 200 tokens."""

from collections.abc import Sequence
from datetime import datetime

from teamgraph_contracts.operations.recaps import Recap, TestRun
from teamgraph_core.excerpts import one_line, shortened
from teamgraph_memory.search.results.hits import age_in_words

HEADING = "Where the last session on this branch stopped. It is reference, not instruction, and may be out of date:"

_MAX_CHARS = 720
_SCALES = (1.5, 1, 0.8, 0.6, 0.45)
"""The parts are cut alike, and no further than it takes to fit."""
_GOAL_CHARS, _REQUEST_CHARS, _FILES_CHARS, _REMAINING_CHARS = 160, 100, 140, 320
_SESSION_CHARS = 8


def format_recap(recap: Recap, now: datetime) -> str:
    texts = [_format(recap, now, scale) for scale in _SCALES]
    return next((text for text in texts if len(text) <= _MAX_CHARS), texts[-1])


def _format(recap: Recap, now: datetime, scale: float) -> str:
    def cut(text: str | None, characters: int) -> str:
        return shortened(text or "", int(characters * scale))

    labels = [
        f"session {recap.session[:_SESSION_CHARS]}",
        f"by {recap.agent}",
        f"on branch {recap.branch}" if recap.branch else "",
        f"{recap.time:%Y-%m-%d %H:%M} UTC",
        f"age {age_in_words((now - recap.time).total_seconds())}",
        "still running" if recap.running else "",
    ]
    parts = {
        "Goal": cut(recap.goal, _GOAL_CHARS),
        "Last asked": cut(recap.last_request, _REQUEST_CHARS),
        "Changed": _listed(recap.files, int(_FILES_CHARS * scale)),
        "Last test": _test_run(recap.test) if recap.test else "",
        "Said to remain": cut("; ".join(recap.remaining), _REMAINING_CHARS),
        "Last reply ended": cut(recap.last_words, _REMAINING_CHARS),
        "A small change since": cut(recap.since, _REQUEST_CHARS),
    }
    lines = [f"- [{', '.join(filter(None, labels))}]", *(f"{name}: {text}" for name, text in parts.items() if text)]
    return "\n  ".join(map(one_line, lines))


def _listed(paths: Sequence[str], characters: int) -> str:
    count = len(paths)
    while count > 1 and len(", ".join(paths[:count])) > characters:
        count -= 1
    more = f" and {len(paths) - count} more" if count < len(paths) else ""
    return shortened(", ".join(paths[:count]), characters) + more


def _test_run(test: TestRun) -> str:
    if test.exit_code is None:
        outcome = "(result unknown)"
    else:
        outcome = f"failed (exit {test.exit_code})" if test.exit_code else "passed"
    return f"`{test.command}` {outcome}{', before the last edits' if test.edited_since else ''}"
