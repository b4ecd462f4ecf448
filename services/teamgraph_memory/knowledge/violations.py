"""Recording and listing violations, and the story of one rule."""

from collections import Counter
from datetime import UTC, datetime, timedelta

from teamgraph_contracts.operations import knowledge_guarding as api
from teamgraph_contracts.operations.projects import Project
from teamgraph_contracts.operations.rules import Day, Timeline, ViolationHistory
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.escalation import violate
from teamgraph_memory.knowledge.library import Draft, Knowledge
from teamgraph_memory.knowledge.reach import folded, stamp
from teamgraph_memory.knowledge.records import GATE, Change, Feedback, Rule, Violation
from teamgraph_memory.knowledge.views import rule_fields, shown_violation
from teamgraph_runtime.routes import Call

_LISTED = 50


async def violations(memory: Memory, call: Call, request: api.ViolationsCall) -> api.ViolationsReply:
    project = await memory.runtime.directory.project(call.caller.project)
    if request.action == "record":
        return await memory.library.write(call, lambda draft: _record(draft, project, request))
    knowledge = await memory.library.read()
    if request.rule_id:
        knowledge.get(Rule, request.rule_id)
    found = [each for each in knowledge.all(Violation) if _is_asked_for(each, project, request)]
    return api.ViolationsReply(violations=_latest(knowledge, found), total=len(found))


async def trace(memory: Memory, call: Call, request: api.Trace) -> api.Traced:
    knowledge = await memory.library.read()
    rule = knowledge.get(Rule, request.rule_id)
    broken = knowledge.by_rule(Violation)[rule.id]
    return api.Traced(
        rule=api.TracedRule(**rule_fields(rule)),
        origin=[_origin(each) for each in knowledge.all(Feedback) if rule.id in each.rules],
        violation_count=len(broken),
        violations=_latest(knowledge, broken),
        products=rule.products,
        history=[api.Change(**each.model_dump()) for each in knowledge.by_rule(Change)[rule.id][-_LISTED:]],
    )


async def history(memory: Memory, call: Call, request: ViolationHistory) -> Timeline:
    knowledge = await memory.library.read()
    found = knowledge.all(Violation)
    if call.caller.project and not request.everywhere:
        project = await memory.runtime.directory.project(call.caller.project)
        found = [each for each in found if happened_in(each, project)]
    today = datetime.now(UTC).date()
    dates = [str(today - timedelta(days=ago)) for ago in reversed(range(request.days))]
    recorded, resolved = Counter(each.date for each in found), Counter(each.date for each in found if each.resolved)
    days = [Day(date=date, violations=recorded[date], resolved=resolved[date]) for date in dates]
    return Timeline(days=days, latest=_latest(knowledge, found))


def happened_in(violation: Violation, project: Project) -> bool:
    """One that was imported, or recorded for another repository, has only a name to go by."""
    return violation.project == project.id if violation.project else violation.repo == project.name


def _record(draft: Draft, project: Project, request: api.ViolationsCall) -> api.ViolationsReply:
    rule = draft.rule_in_force(request.rule_id or "")
    is_here = request.repo in (None, project.name)
    violation, counted = violate(
        draft,
        rule,
        **stamp(project) if is_here else {"repo": request.repo},
        product=request.product or ", ".join(project.products if is_here else ()),
        platform=request.platform or "",
        detected_by=request.detected_by or "review",
    )
    level = GATE if counted.is_gate else "severity:must"
    is_news = counted.level != rule.level or not rule.is_repeated
    return api.ViolationsReply(
        violation_id=violation.id, new_repeat_count=counted.repeat_count, escalated_to=level if is_news else None
    )


def _is_asked_for(violation: Violation, project: Project, request: api.ViolationsCall) -> bool:
    if request.rule_id not in (None, violation.rule_id) or request.detected_by not in (None, violation.detected_by):
        return False
    if request.platform and request.platform.casefold() not in folded(violation.platform.split(", ")):
        return False
    if request.scope == "repo":
        return violation.repo == request.repo if request.repo else happened_in(violation, project)
    if request.scope == "product":
        wanted = [request.product] if request.product else project.products
        return bool(folded(wanted) & folded(violation.product.split(", ")))
    return True


def _latest(knowledge: Knowledge, found: list[Violation]) -> list[api.Violation]:
    return [shown_violation(knowledge, each) for each in reversed(found[-_LISTED:])]


def _origin(feedback: Feedback) -> api.Origin:
    return api.Origin(
        feedback_id=feedback.id,
        source_name=feedback.source,
        source_role=feedback.role,
        raw_text=feedback.feedback,
        date=feedback.date,
        repo=feedback.repo,
    )
