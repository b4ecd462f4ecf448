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
    """Take back each violation of a rule whose findings are all waived. Return what became of those with any waived."""
    rule = uow.get(Rule, rule_id)
    enforced = enforced_rule(rule, waivers_by_rule(uow, project.id)[rule_id])
    # Only a waiver that names neither findings nor paths is sure to cover the findings that are not listed.
    whole_branches = enforced.replace(waivers=[each for each in enforced.waivers if not (each.findings or each.paths)])
    false_alarms, kept = [], []
    for violation in uow.by_rule(Violation)[rule_id]:
        waived = _waived(violation, enforced, project) if violation.project == project.id else []
        if waived and all(waived if violation.lists_every_finding else _waived(violation, whole_branches, project)):
            false_alarms.append(violation)
        elif any(waived):
            kept.append(violation.id)
    sentences = [take_back(uow, rule, false_alarms, reason)] if false_alarms else []
    if kept:
        sentences.append(f"Still counted, for findings that are not waived: {', '.join(kept)}.")
    return " ".join(sentences)


def _waived(violation: Violation, rule: EnforcedRule, project: Project) -> list[bool]:
    """Tell for each finding that a violation lists whether it is waived."""
    branches = [violation.branch] if violation.branch else trunk_names(project)
    return [
        any(is_waived(rule, place.rpartition(":")[0], id, branch) for branch in branches)
        for place, id in zip(violation.places, violation.findings, strict=False)
    ]
