"""Finds a project's waivers, and takes back the violations that they show to be false alarms."""

from collections import defaultdict

from teamgraph_checks.verdict import is_waived
from teamgraph_contracts.operations.enforcement import EnforcedRule, RuleWaiver
from teamgraph_contracts.operations.projects import Project
from teamgraph_memory.knowledge.model.escalation import take_back
from teamgraph_memory.knowledge.model.records import Rule, Violation, Waiver
from teamgraph_memory.knowledge.model.repository import Knowledge, UnitOfWork
from teamgraph_memory.knowledge.model.scope import trunk_names
from teamgraph_memory.knowledge.model.views import enforced_rule


def waivers_by_rule(knowledge: Knowledge, project_id: str) -> defaultdict[str, list[RuleWaiver]]:
    """Return those that a person stored and those in the project's `teamgraph.toml`."""
    waivers = defaultdict(list)
    for stored in knowledge.all(Waiver):
        if stored.project == project_id:
            waivers[stored.rule_id].append(RuleWaiver(**stored.model_dump()))
    for declaration in knowledge.declarations(project_id):
        if declaration.waived:
            waivers[declaration.rule_id].append(RuleWaiver(findings=declaration.waived))
    return waivers


def take_back_waived(uow: UnitOfWork, project: Project, rule_id: str, reason: str) -> str:
    """Take back each violation of a rule whose findings are all waived, and return a sentence that says so, if any."""
    rule = uow.get(Rule, rule_id)
    enforced = enforced_rule(rule, waivers_by_rule(uow, project.id)[rule_id])
    violations = (each for each in uow.by_rule(Violation)[rule_id] if each.project == project.id)
    false_alarms = [each for each in violations if _is_false_alarm(each, enforced, project)]
    return take_back(uow, rule, false_alarms, reason) if false_alarms else ""


def _is_false_alarm(violation: Violation, rule: EnforcedRule, project: Project) -> bool:
    found = [(place.rpartition(":")[0], id) for place, id in zip(violation.places, violation.findings, strict=False)]
    if not violation.lists_every_finding:
        # Only a waiver that names neither findings nor paths is sure to cover those that are not listed.
        rule = rule.replace(waivers=[each for each in rule.waivers if not (each.findings or each.paths)])
    branches = [violation.branch] if violation.branch else trunk_names(project)
    return bool(found) and all(any(is_waived(rule, path, id, branch) for branch in branches) for path, id in found)
