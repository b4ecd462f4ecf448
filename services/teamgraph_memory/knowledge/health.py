"""How well the team keeps to its rules."""

from collections import Counter
from collections.abc import Iterable

from teamgraph_contracts.operations import knowledge_reports as api
from teamgraph_contracts.operations.rules import ListedRule, RuleList, Rules
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.escalation import weight
from teamgraph_memory.knowledge.library import Knowledge, now
from teamgraph_memory.knowledge.products import relation_edges
from teamgraph_memory.knowledge.reach import Reach, folded, reach_of
from teamgraph_memory.knowledge.records import BUSINESS_RULE, CONSTRAINT, DECISION, Feedback, Rule, Violation, product
from teamgraph_memory.knowledge.views import rule_fields
from teamgraph_runtime.routes import Call

_LISTED = 5


async def health(memory: Memory, call: Call, request: api.HealthCall) -> api.Health:
    project = await memory.runtime.directory.project(call.caller.project)
    knowledge = await memory.library.read()
    entries, products = knowledge.entries(), set(knowledge.products())
    if request.scope == "repo":
        reach = Reach.of(project)
        entries = [entry for entry in entries if reach.covers(entry) or entry.project == project.id]
        products = {product(name).id for name in reach.products.union(*(folded(each.products) for each in entries))}
    relations = [edge for edge in await relation_edges(memory, knowledge) if {edge.source, edge.target} & products]
    labels = Counter(entry.label for entry in entries)
    rules = [entry for entry in entries if isinstance(entry, Rule)]
    broken = knowledge.by_rule(Violation)
    most_broken = sorted((rule for rule in rules if broken[rule.id]), key=lambda rule: -len(broken[rule.id]))
    from_founders = _from_founders(knowledge, rules)
    return api.Health(
        repo=project.name,
        scope=request.scope,
        counts=api.Counts(
            decisions=labels[DECISION],
            constraints=labels[CONSTRAINT],
            rules=labels[BUSINESS_RULE],
            products=len(products),
            relationships=len(relations),
        ),
        recent=[api.Recent(type=each.label, title=each.title, date=each.date) for each in entries[::-1][:_LISTED]],
        compliance=api.Compliance(
            total_rules=len(rules),
            violated_this_month=sum(broken[rule.id][-1].date[:7] == now()[:7] for rule in most_broken),
        ),
        top_violations=[_top_violation(rule, broken[rule.id]) for rule in most_broken[:_LISTED]],
        founder_repeat_feedback=api.FounderFeedback(
            total=len(from_founders), still_recurring=sum(_recurs(rule, broken[rule.id]) for rule in from_founders)
        ),
    )


async def list_rules(memory: Memory, call: Call, request: RuleList) -> Rules:
    knowledge = await memory.library.read()
    rules = knowledge.all(Rule) if request.retired else knowledge.rules()
    if call.caller.project and not request.everywhere:
        rules = (await reach_of(memory, call.caller)).select(rules)
    broken = knowledge.by_rule(Violation)
    listed = [
        ListedRule(
            **rule_fields(rule),
            level=rule.level,
            open_violations=sum(not each.resolved for each in broken[rule.id]),
            recurring=_recurs(rule, broken[rule.id]),
        )
        for rule in sorted(rules, key=lambda rule: (not rule.is_active, weight(rule)))[: request.limit]
    ]
    return Rules(rules=listed, total=len(rules))


def _recurs(rule: Rule, violations: Iterable[Violation]) -> bool:
    return rule.is_active and rule.is_repeated and any(not each.resolved for each in violations)


def _from_founders(knowledge: Knowledge, rules: Iterable[Rule]) -> list[Rule]:
    """Whether a founder said it first or said it again."""
    said = {id for feedback in knowledge.all(Feedback) if feedback.role == "founder" for id in feedback.rules}
    return [rule for rule in rules if rule.id in said or rule.source_role == "founder"]


def _top_violation(rule: Rule, broken: list[Violation]) -> api.TopViolation:
    return api.TopViolation(
        rule_title=rule.title, violation_count=len(broken), last_violated=broken[-1].date, source_name=rule.asked_by
    )
