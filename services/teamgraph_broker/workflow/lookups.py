"""Looks up what a step needs from outside the log: the checkout's fingerprints, and the team's rules."""

import asyncio
from pathlib import Path

from teamgraph_broker.outbox.delivery import MEMORY_TIMEOUT_S
from teamgraph_broker.workflow.records import RunRecord
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.knowledge_guarding import KNOWLEDGE_REVIEW, Review, Rule
from teamgraph_contracts.operations.projects import Project
from teamgraph_contracts.operations.workflow import CheckoutContent
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.excerpts import one_line, shortened
from teamgraph_core.workspace.checkout import Checkout, find_checkout
from teamgraph_core.workspace.fingerprints import fingerprint_checkout
from teamgraph_runtime.bus import Bus

_MAX_RULES_LISTED = 15
_DETAIL_CHARACTERS = 200


def visible_checkout(
    project: Project, caller: Caller, run: RunRecord | None, files: list[str], sent: CheckoutContent | None
) -> CheckoutContent | None:
    """Fingerprint the run's worktree, or else the checkout that the caller works in, if it is on this machine."""
    checkout = find_checkout(Path(project.path)) if project.path and Path(project.path).is_dir() else None
    if checkout is None or checkout.git_folder is None:
        return None
    if run and run.branch:
        checkout = _worktree_of(checkout, run)
    # A caller that names no checkout and sends no fingerprints is taken to work in this one.
    elif caller.checkout != checkout.id and (caller.checkout or sent):
        return None
    if checkout is None:
        return None
    if run is None:
        return CheckoutContent.parse(fingerprint_checkout(checkout.root, documents=files))
    documents = [*files, *run.files_of(run.documents)]
    content = fingerprint_checkout(checkout.root, run.base, documents, "head" if run.is_committing else None)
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


def _worktree_of(checkout: Checkout, run: RunRecord) -> Checkout | None:
    """Return the run's worktree if it belongs to the project's repository. The broker runs git nowhere else."""
    if not run.worktree or not run.base or not run.is_open:
        return None
    worktree = find_checkout(run.worktree)
    is_there = worktree.root == Path(run.worktree).resolve()
    return worktree if is_there and worktree.common_git_folder == checkout.common_git_folder else None
