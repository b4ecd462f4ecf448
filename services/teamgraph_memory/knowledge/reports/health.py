"""How well the team keeps to its rules."""

from collections import Counter
from collections.abc import Iterable

from teamgraph_contracts.operations import knowledge_reports as api
from teamgraph_contracts.operations.projects import Project
from teamgraph_contracts.operations.rules import ListedRule, RuleList, Rules
from teamgraph_memory.knowledge.model import records
from teamgraph_memory.knowledge.model.escalation import priority
from teamgraph_memory.knowledge.model.records import Declaration, Feedback, Rule, Violation
from teamgraph_memory.knowledge.model.repository import Knowledge, KnowledgeRepository, now
from teamgraph_memory.knowledge.model.scope import KnowledgeScope, casefolded
from teamgraph_memory.knowledge.model.views import rule_fields
from teamgraph_memory.knowledge.model.waivers import waivers_by_rule

_MAX_LISTED = 5


async def health(repository: KnowledgeRepository, project: Project, request: api.HealthCall) -> api.Health:
    knowledge = await repository.read()
    entries, products = knowledge.active_entries(), set(knowledge.products())
    if request.scope == "repo":
        scope = KnowledgeScope.of(project)
        entries = [entry for entry in entries if scope.covers(entry) or entry.project == project.id]
        names = scope.products.union(*(casefolded(entry.products) for entry in entries))
        products = {records.product_node(name).id for name in names}
    relations = [edge for edge in await repository.product_edges(knowledge) if {edge.source, edge.target} & products]
    labels = Counter(entry.label for entry in entries)
    rules = [entry for entry in entries if isinstance(entry, Rule)]
    violations = knowledge.by_rule(Violation)
    violated = sorted((rule for rule in rules if violations[rule.id]), key=lambda rule: -len(violations[rule.id]))
    this_month = [rule for rule in violated if violations[rule.id][-1].date[:7] == now()[:7]]
    from_founders = _from_founders(knowledge, rules)
    recurring = [rule for rule in from_founders if _is_recurring(rule, violations[rule.id])]
    return api.Health(
        repo=project.name,
        scope=request.scope,
        counts=api.Counts(
            decisions=labels[records.DECISION],
            constraints=labels[records.CONSTRAINT],
            rules=labels[records.BUSINESS_RULE],
            products=len(products),
            relationships=len(relations),
        ),
        recent=[api.Recent(type=each.label, title=each.title, date=each.date) for each in entries[::-1][:_MAX_LISTED]],
        compliance=api.Compliance(total_rules=len(rules), violated_this_month=len(this_month)),
        top_violations=[_top_violation(rule, violations[rule.id]) for rule in violated[:_MAX_LISTED]],
        founder_repeat_feedback=api.FounderFeedback(total=len(from_founders), still_recurring=len(recurring)),
    )


def list_rules(knowledge: Knowledge, project: Project | None, request: RuleList) -> Rules:
    """List the rules of a project, or of all projects for None."""
    rules = knowledge.all(Rule) if request.retired else knowledge.active_rules()
    if project:
        rules = KnowledgeScope.of(project).select(rules)
    violations, declarations = knowledge.by_rule(Violation), knowledge.by_rule(Declaration)
    waivers = waivers_by_rule(knowledge, project.id if project else "")
    listed = [
        ListedRule(
            **rule_fields(rule, whole=request.whole),
            level=rule.level,
            open_violations=sum(1 for each in violations[rule.id] if not each.resolved),
            recurring=_is_recurring(rule, violations[rule.id]),
            waived=[id for each in waivers[rule.id] if not (each.paths or each.branch) for id in each.findings] or None,
            declared_by=[each.project for each in declarations[rule.id]] or None,
        )
        for rule in sorted(rules, key=lambda rule: (not rule.is_active, priority(rule)))[: request.limit]
    ]
    return Rules(rules=listed, total=len(rules))


def _is_recurring(rule: Rule, violations: Iterable[Violation]) -> bool:
    return rule.is_active and rule.is_repeated and any(not each.resolved for each in violations)


def _from_founders(knowledge: Knowledge, rules: Iterable[Rule]) -> list[Rule]:
    """Return the rules that a founder stated first or repeated."""
    ids = {id for feedback in knowledge.all(Feedback) if feedback.role == "founder" for id in feedback.rules}
    return [rule for rule in rules if rule.id in ids or rule.source_role == "founder"]


def _top_violation(rule: Rule, found: list[Violation]) -> api.TopViolation:
    return api.TopViolation(
        rule_title=rule.title, violation_count=len(found), last_violated=found[-1].date, source_name=rule.asked_by
    )
