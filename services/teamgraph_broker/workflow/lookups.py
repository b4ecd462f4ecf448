"""Looks up what a step needs from outside the log: the checkout's fingerprints, and the team's rules."""

import asyncio
from pathlib import Path

from teamgraph_broker.outbox.delivery import MEMORY_TIMEOUT_S
from teamgraph_broker.workflow.records import RunRecord
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.knowledge_guarding import KNOWLEDGE_REVIEW, Review, Rule
from teamgraph_contracts.operations.projects import Project
from teamgraph_contracts.operations.workflow import CheckoutContent, WorkflowCall
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.excerpts import one_line, shortened
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_core.workspace.fingerprints import fingerprint_checkout
from teamgraph_runtime.bus import Bus

_MAX_RULES_LISTED = 15
_DETAIL_CHARACTERS = 200


def visible_checkout(
    project: Project, caller: Caller, request: WorkflowCall, run: RunRecord | None
) -> CheckoutContent | None:
    """Fingerprint the project's checkout on this machine, or return None if the caller does not work in it."""
    checkout = find_checkout(Path(project.path)) if project.path and Path(project.path).is_dir() else None
    if checkout is None or checkout.git_folder is None:
        return None
    # A caller that names no checkout and sends no fingerprints is taken to work in this one.
    if caller.checkout != checkout.id and (caller.checkout or request.content):
        return None
    files = [request.file] if request.file else []
    if run is None:
        return CheckoutContent.parse(fingerprint_checkout(checkout.root, documents=files))
    files += run.files_of(run.documents)
    content = fingerprint_checkout(checkout.root, run.base, files, "head" if run.may_commit else None)
    return CheckoutContent.parse(content)


async def applicable_rules(bus: Bus, project: str, title: str, paths: list[str]) -> list[str] | None:
    """Return a line for each rule, gates first, or None if memory does not answer, which must not hold up a run."""
    try:
        async with asyncio.timeout(MEMORY_TIMEOUT_S):
            request = Review.parse({"description": title, "files_changed": paths})
            found = await bus.call(KNOWLEDGE_REVIEW, request, Caller.service("broker", project))
    except (TeamgraphError, TimeoutError):
        return None
    gates = {rule.id: rule for rule in found.ci_gates}
    rules = list((gates | {rule.id: rule for rule in found.applicable_rules}).values())
    lines = [_line(rule, "gate" if rule.id in gates else rule.severity) for rule in rules[:_MAX_RULES_LISTED]]
    return [*lines, "knowledge_review lists the rest."] if len(rules) > _MAX_RULES_LISTED else lines


def _line(rule: Rule, level: str) -> str:
    detail = f": {shortened(rule.detail, _DETAIL_CHARACTERS)}" if rule.detail else ""
    return one_line(f"[{level}] {rule.title}{detail}")
