"""What a step needs from outside the log: the checkout's content, and the rules that apply."""

import asyncio
from pathlib import Path

from teamgraph_broker.context import Broker
from teamgraph_broker.outbox.delivery import PATIENCE_S
from teamgraph_broker.workflow import views
from teamgraph_broker.workflow.runs import Progress
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.knowledge_guarding import KNOWLEDGE_REVIEW, Review, Rule
from teamgraph_contracts.operations.workflow import CheckoutContent, WorkflowCall
from teamgraph_core.client.runs import describe
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.excerpts import one_line, shortened
from teamgraph_core.workspace.checkout import find_checkout

_RULES_LISTED = 15
_DETAIL_CHARACTERS = 200


async def content_for(
    broker: Broker, caller: Caller, run: Progress | None, request: WorkflowCall
) -> CheckoutContent | None:
    """Where the broker can see the caller's checkout, it takes nobody's word for what that holds."""
    path = (await broker.directory.project(caller.project)).path

    def look() -> CheckoutContent | None:
        checkout = find_checkout(Path(path)) if path and Path(path).is_dir() else None
        if checkout is None or checkout.git_folder is None:
            return request.content
        if caller.checkout != checkout.id and (caller.checkout or request.content):
            return request.content
        shown = views.for_describing(run).to_wire() if run else {}
        return CheckoutContent.parse(describe(checkout.root, shown, [request.file] if request.file else []))

    return await asyncio.to_thread(look)


async def rules_for(broker: Broker, project: str, title: str, paths: list[str]) -> list[str] | None:
    """Gates first. None when memory does not answer, which must not hold up a run."""
    try:
        async with asyncio.timeout(PATIENCE_S):
            request = Review.parse({"description": title, "files_changed": paths})
            found = await broker.runtime.bus.call(KNOWLEDGE_REVIEW, request, Caller.service("broker", project))
    except (TeamgraphError, TimeoutError):
        return None
    gates = {rule.id: rule for rule in found.ci_gates}
    rules = list((gates | {rule.id: rule for rule in found.applicable_rules}).values())
    lines = [_line(rule, "gate" if rule.id in gates else rule.severity) for rule in rules[:_RULES_LISTED]]
    return lines + ["knowledge_review lists the rest."] * (len(rules) > _RULES_LISTED)


def _line(rule: Rule, level: str) -> str:
    detail = f": {shortened(rule.detail, _DETAIL_CHARACTERS)}" if rule.detail else ""
    return one_line(f"[{level}] {rule.title}{detail}")
