"""The text of a run's pull request: its summary, the evidence, the review and the spec."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from teamgraph_contracts.evidence import Evidence, describe_in_full
from teamgraph_contracts.operations.workflow import Run, RunEvent
from teamgraph_core.excerpts import one_line, shortened
from teamgraph_core.redaction import redact

MAX_BYTES = 60_000
"""GitHub takes 65,536 characters, and `glab` needs the text in one argument."""
_MAX_TITLE_CHARACTERS = 250
_CUT = "\n[cut to fit]"
_NOT_TEXT = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_VERDICTS = ("approved", "rejected")


class _Section(NamedTuple):
    heading: str
    texts: list[str]


def request_title(message: str) -> str:
    return shortened(_clean(one_line(message.strip().partition("\n")[0])), _MAX_TITLE_CHARACTERS)


def request_text(run: Run, documents: Mapping[str, str], evidence: Sequence[Evidence]) -> str:
    """Return Markdown of at most MAX_BYTES. Whatever a person or an agent wrote is redacted, and in a code block."""
    history = run.history or []
    verdicts = [event for event in history if event.what in _VERDICTS]
    reports = dict.fromkeys(event.file for event in verdicts if event.file and event.file in documents)
    asked = [event.note for event in history if event.what == "started" and event.note]
    specs = [_document(path, text) for path, text in documents.items() if path not in reports]
    reviews = ["\n".join(map(_verdict, verdicts)), *(_document(path, documents[path]) for path in reports)]
    sections = [
        _Section("Summary", [run.summary or ""]),
        _Section("Spec", ["\n\n".join([run.title, *asked]), *specs]),
        _Section("Review", reviews if verdicts else ["This run's workflow has no review."]),
        _Section("For the reviewer's attention", ["\n".join(run.warnings or [])]),
        _Section("Evidence", [f"{describe_in_full(each)}\n\n{each.tail}" for each in evidence]),
    ]
    cleaned = [_Section(heading, [_clean(text) for text in texts if text.strip()]) for heading, texts in sections]
    opening = f"Teamgraph run {run.id}. Teamgraph itself ran the commands under Evidence, on this commit's content."
    # Long texts are cut first and alike, so that none crowds out the evidence.
    limit = MAX_BYTES
    while len((text := _render(opening, cleaned, limit)).encode()) > MAX_BYTES and limit > 0:
        limit = limit * 9 // 10
    return text.encode()[:MAX_BYTES].decode(errors="ignore")


def _verdict(event: RunEvent) -> str:
    standing_in = f", standing in for {' and '.join(event.stands_in_for)}" if event.stands_in_for else ""
    return f"{event.step} {event.what} by {event.actor}{standing_in}{f': {event.note}' if event.note else ''}"


def _document(path: str, text: str) -> str:
    return f"{path}\n\n{text}"


def _clean(text: str) -> str:
    return redact(_NOT_TEXT.sub("\ufffd", text.replace("\r\n", "\n").replace("\r", "\n"))).strip()


def _render(opening: str, sections: Sequence[_Section], limit: int) -> str:
    parts = [opening]
    for heading, texts in sections:
        if texts:
            parts += [f"## {heading}", *(_code_block(text, limit) for text in texts)]
    return "\n\n".join(parts) + "\n"


def _code_block(text: str, limit: int) -> str:
    """Fence a text, so that it mentions nobody, loads no image and ends nowhere but at its end."""
    text = text if len(text) <= limit else text[:limit] + _CUT
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    # GitLab obeys a line such as /merge, and does not find the end of a code block as Markdown does.
    return "\n".join([f"{fence}text", re.sub(r"(?m)^/", " /", text), fence])
