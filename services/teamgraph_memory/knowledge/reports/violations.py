"""Records the violations that callers report, lists them, and traces the history of one rule."""

from collections import Counter
from datetime import UTC, datetime, timedelta

from teamgraph_contracts.operations import knowledge_guarding as api
from teamgraph_contracts.operations.projects import Project
from teamgraph_contracts.operations.rules import Day, Timeline
from teamgraph_memory.knowledge.model.escalation import reach_warning, record_violation
from teamgraph_memory.knowledge.model.offers import open_offer
from teamgraph_memory.knowledge.model.records import GATE, Feedback, HistoryEvent, Rule, Violation
from teamgraph_memory.knowledge.model.repository import Knowledge, UnitOfWork
from teamgraph_memory.knowledge.model.scope import casefolded, repo_fields
from teamgraph_memory.knowledge.model.views import rule_fields

_MAX_LISTED = 50
_MAX_PLACES = 20


def record(uow: UnitOfWork, project: Project, request: api.ViolationsCall) -> api.ViolationsReply:
    rule = uow.active_rule(uow.resolve(project.id, request.rule_id or ""))
    is_here = request.repo in (None, project.name)
    violation, escalated = record_violation(
        uow,
        rule,
        **repo_fields(project) if is_here else {"repo": request.repo},
        product=request.product or ", ".join(project.products if is_here else ()),
        platform=request.platform or "",
        detected_by=request.detected_by or "review",
    )
    level = GATE if escalated.is_gate else "severity:must"
    has_risen = escalated.level != rule.level or not (rule.is_repeated or rule.declared_in)
    reply = api.ViolationsReply(
        violation_id=violation.id, new_repeat_count=escalated.repeat_count, escalated_to=level if has_risen else None
    )
    warning = reach_warning(escalated)
    return reply.replace(notices=[warning]) if warning else reply


def find(knowledge: Knowledge, project: Project, request: api.ViolationsCall) -> api.ViolationsReply:
    if request.rule_id:
        request = request.replace(rule_id=knowledge.get(Rule, knowledge.resolve(project.id, request.rule_id)).id)
    found = [each for each in knowledge.all(Violation) if _matches(each, project, request)]
    return api.ViolationsReply(violations=_latest(knowledge, found), total=len(found))


def trace(knowledge: Knowledge, rule_id: str) -> api.TraceReport:
    rule, violations = knowledge.get(Rule, rule_id), knowledge.by_rule(Violation)[rule_id]
    offer = open_offer(knowledge, rule)
    return api.TraceReport(
        rule=api.TracedRule(**rule_fields(rule) | {"checks": rule.checks or None}),
        offer=api.Offer(**dict(offer)) if offer else None,
        origin=[
            api.Origin(**each.properties() | {"feedback_id": each.id, "date": each.date, "repo": each.repo})
            for each in knowledge.all(Feedback)
            if rule_id in each.rules
        ],
        violation_count=len(violations),
        violations=_latest(knowledge, violations),
        products=rule.products,
        history=[api.Change(**each.model_dump()) for each in knowledge.by_rule(HistoryEvent)[rule_id][-_MAX_LISTED:]],
    )


def timeline(knowledge: Knowledge, project: Project | None, days: int) -> Timeline:
    """Count the violations of each day in a project, or in all projects for None."""
    found = [each for each in knowledge.all(Violation) if not project or _happened_in(each, project)]
    today = datetime.now(UTC).date()
    dates = [str(today - timedelta(days=ago)) for ago in reversed(range(days))]
    recorded, resolved = Counter(each.date for each in found), Counter(each.date for each in found if each.resolved)
    counts = [Day(date=date, violations=recorded[date], resolved=resolved[date]) for date in dates]
    return Timeline(days=counts, latest=_latest(knowledge, found))


def _happened_in(violation: Violation, project: Project) -> bool:
    # A violation that was imported, or recorded for another repository, has only the repository's name.
    return violation.project == project.id if violation.project else violation.repo == project.name


def _matches(violation: Violation, project: Project, request: api.ViolationsCall) -> bool:
    if request.rule_id not in (None, violation.rule_id) or request.detected_by not in (None, violation.detected_by):
        return False
    if request.platform and request.platform.casefold() not in casefolded(violation.platform.split(", ")):
        return False
    if request.scope == "repo":
        return violation.repo == request.repo if request.repo else _happened_in(violation, project)
    if request.scope == "product":
        wanted = [request.product] if request.product else project.products
        return bool(casefolded(wanted) & casefolded(violation.product.split(", ")))
    return True


def _latest(knowledge: Knowledge, violations: list[Violation]) -> list[api.Violation]:
    return [
        api.Violation(
            **each.model_dump() | {"places": each.places[:_MAX_PLACES]},
            rule_title=knowledge.get(Rule, each.rule_id).title,
            date=each.date,
        )
        for each in reversed(violations[-_MAX_LISTED:])
    ]
