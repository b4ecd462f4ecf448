"""Chooses the few earlier findings that go into the prompt."""

import asyncio
from collections.abc import Iterable
from typing import NamedTuple

from teamgraph_contracts.operations.investigations import (
    INVESTIGATION_FINDINGS,
    Audience,
    Finding,
    FindingsGet,
    expert_lane,
)
from teamgraph_contracts.operations.search import MEMORY_SEARCH, MemorySearch
from teamgraph_core.paths import selected
from teamgraph_experts.files.view import FileView
from teamgraph_experts.investigation.context import Investigation

_CANDIDATES = 24
_LATEST = 2
_MAX_FINDINGS = 8


class RecalledFinding(NamedTuple):
    finding: Finding
    changed: list[str]
    """The finding's source files that have changed since."""


async def recall(investigation: Investigation, view: FileView) -> list[RecalledFinding]:
    """Return the best matching findings and the latest ones, which a follow-up question may refer to."""
    search = MemorySearch(query=investigation.question, lanes=[expert_lane(investigation.domain)], limit=_CANDIDATES)
    hits = (await investigation.call_as_service(MEMORY_SEARCH, search)).hits
    request = FindingsGet(domain=investigation.domain, ids=[hit.id for hit in hits])
    found = await investigation.call_as_service(INVESTIGATION_FINDINGS, request)

    def choose() -> list[RecalledFinding]:
        best, latest = (_permitted(findings, investigation, view) for findings in (found.asked_for, found.latest))
        candidates = [*best[:1], *latest[:_LATEST], *best[1:]]
        # Of a question that was asked more than once, only the newest answer is kept.
        newest = {finding.question.casefold(): finding for finding in sorted(candidates, key=lambda each: each.time)}
        questions = dict.fromkeys(finding.question.casefold() for finding in candidates)
        chosen = [newest[question] for question in questions][:_MAX_FINDINGS]
        return [RecalledFinding(finding, list(view.changed_files(finding.sources))) for finding in chosen]

    return await asyncio.to_thread(choose)


def _permitted(findings: Iterable[Finding], investigation: Investigation, view: FileView) -> list[Finding]:
    by_audience: dict[str, bool] = {}

    def is_permitted(finding: Finding) -> bool:
        if (key := repr(finding.audience)) not in by_audience:
            by_audience[key] = _may_see_all(investigation, view, finding.audience)
        return by_audience[key] and all(map(view.scope.permits, finding.sources))

    return list(filter(is_permitted, findings))


def _may_see_all(investigation: Investigation, view: FileView, audience: Audience) -> bool:
    """Return whether the caller may see all that an earlier asker could. An answer may use a file uncited."""
    if not set(audience.lanes) <= {*investigation.caller.read_lanes, investigation.home_lane}:
        return False
    scope = view.scope
    return list(scope.readable) in (["**"], audience.paths) or all(
        selected(path, scope.readable)
        for path in view.all_files
        if selected(path, audience.paths) and selected(path, scope.domain)
    )
