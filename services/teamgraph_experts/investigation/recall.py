"""Choosing the few earlier findings that go before the model, however many there are."""

import asyncio
import itertools
from collections.abc import Iterable
from dataclasses import dataclass

from teamgraph_contracts.operations.investigations import (
    INVESTIGATION_FINDINGS,
    Audience,
    Finding,
    FindingsGet,
    expert_lane,
)
from teamgraph_contracts.operations.search import MEMORY_SEARCH, MemorySearch
from teamgraph_core.paths import selected
from teamgraph_experts.files.view import View
from teamgraph_experts.investigation.inquiry import Inquiry

_CANDIDATES = 24
_LATEST = 2
_MOST_FINDINGS = 8


@dataclass(frozen=True)
class Recalled:
    finding: Finding
    changed: list[str]
    """Its sources that are no longer what they were."""


async def recall(inquiry: Inquiry, view: View) -> list[Recalled]:
    """The best matches, and the latest ones, which a follow-up question may refer to."""
    search = MemorySearch(query=inquiry.question, lanes=[expert_lane(inquiry.domain)], limit=_CANDIDATES)
    ids = [hit.id for hit in (await inquiry.as_service(MEMORY_SEARCH, search)).hits]
    found = await inquiry.as_service(INVESTIGATION_FINDINGS, FindingsGet(domain=inquiry.domain, ids=ids))

    def choose() -> list[Recalled]:
        best, latest = (_permitted(findings, inquiry, view) for findings in (found.asked_for, found.latest))
        candidates = [*best[:1], *latest[:_LATEST], *best[1:]]
        # A question that was asked again has its newest answer alone.
        newest = {finding.question.casefold(): finding for finding in sorted(candidates, key=lambda each: each.time)}
        questions = dict.fromkeys(finding.question.casefold() for finding in candidates)
        return [_checked(newest[question], view) for question in itertools.islice(questions, _MOST_FINDINGS)]

    return await asyncio.to_thread(choose)


def _permitted(findings: Iterable[Finding], inquiry: Inquiry, view: View) -> list[Finding]:
    verdicts: dict[str, bool] = {}

    def is_permitted(finding: Finding) -> bool:
        if (key := repr(finding.audience)) not in verdicts:
            verdicts[key] = _covers(inquiry, view, finding.audience)
        return verdicts[key] and all(map(view.scope.permits, finding.sources))

    return list(filter(is_permitted, findings))


def _covers(inquiry: Inquiry, view: View, audience: Audience) -> bool:
    """Whether the caller may see all that an earlier asker could: an answer may tell of a file without citing it."""
    if not set(audience.lanes) <= {*inquiry.caller.read_lanes, inquiry.home_lane}:
        return False
    scope = view.scope
    return list(scope.readable) in (["**"], audience.paths) or all(
        selected(path, scope.readable)
        for path in view.every_file
        if selected(path, audience.paths) and selected(path, scope.domain)
    )


def _checked(finding: Finding, view: View) -> Recalled:
    return Recalled(finding, [path for path, digest in finding.sources.items() if view.current_digest(path) != digest])
