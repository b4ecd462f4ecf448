"""Puts the `[rules]` of a project's `teamgraph.toml` in force.

The file is the truth of a rule that holds in its project alone. A rule that holds elsewhere too stays as it is stored,
and only this project sees the file's version, so that one repository cannot weaken it for the others.
"""

from collections.abc import Mapping

from teamgraph_checks.policy import rule_id
from teamgraph_contracts.policy.rules import PolicyRule
from teamgraph_core.errors import Invalid
from teamgraph_memory.knowledge.model.escalation import DECLARED, priority, reach_warning
from teamgraph_memory.knowledge.model.records import (
    ACTIVE,
    EVERYWHERE,
    RETIRED,
    RULE_LABELS,
    Declaration,
    Offer,
    Rule,
    declaration_id,
)
from teamgraph_memory.knowledge.model.repository import UnitOfWork, now
from teamgraph_memory.knowledge.model.scope import KnowledgeScope, Origin, repo_fields
from teamgraph_memory.knowledge.model.views import describe_changes
from teamgraph_memory.knowledge.model.waivers import take_back_waived
from teamgraph_memory.persistence.writes import RECEIPT_PREFIX

_STATED = {"name", "title", "level", "detail", "paths", "forbid", "require", "checks", "waived"}
_REASON = "teamgraph.toml was applied"


def sync(uow: UnitOfWork, origin: Origin) -> list[str]:
    """Make the stored rules those of the origin's policy, and return a notice for each change. Raises Invalid."""
    declared = origin.project.policy.rules
    ids = _match(uow, origin, declared)
    removed = [each for each in uow.declarations(origin.project.id) if each.rule_id not in ids.values()]
    notices = [_withdraw(uow, origin, each) for each in removed]
    for name, stated in declared.items():
        notices += _declare(uow, origin, name, stated, ids[name])
    return notices


def _match(uow: UnitOfWork, origin: Origin, declared: Mapping[str, PolicyRule]) -> dict[str, str]:
    """Return the id of each name: the one that the file gives, else the one it had, else that of the same title."""
    project, ids = origin.project, dict[str, str]()
    for name, stated in declared.items():
        if stated.id:
            _require_adoptable(uow, origin, f"rules.{name}.id", stated.id)
            ids[name] = stated.id
    for earlier in uow.declarations(project.id):
        if earlier.name in declared and earlier.rule_id not in ids.values():
            ids.setdefault(earlier.name, earlier.rule_id)
    in_force = sorted(KnowledgeScope.of(project).select(uow.active_rules()), key=priority)
    for name, stated in declared.items():
        if name not in ids:
            same_title = [rule.id for rule in in_force if rule.has_title(stated.title)]
            candidates = [*same_title, rule_id(project.id, name, stated), uow.new("rule")["id"]]
            ids[name] = next(id for id in candidates if id not in ids.values())
    return ids


def _require_adoptable(uow: UnitOfWork, origin: Origin, place: str, id: str) -> None:
    """An id that is unknown here is fine: the file may have been exported from a teammate's own deployment."""
    known = uow.records.get(id)
    if not isinstance(known, Rule):
        problem = "is not that of a rule" if known or id in uow.nodes or id.startswith(RECEIPT_PREFIX) else ""
    elif known.superseded_by:
        problem = f"was merged into {known.superseded_by}"
    else:
        holds = uow.declaration(origin.project.id, id) or KnowledgeScope.of(origin.project).covers(known)
        problem = "" if holds else f"is a rule that does not hold in {origin.project.name}"
    if problem:
        raise Invalid(f"{place}: {id} {problem}. Remove the line to make this a rule of its own.")


def _declare(uow: UnitOfWork, origin: Origin, name: str, stated: PolicyRule, id: str) -> list[str]:
    project, earlier = origin.project, uow.declaration(origin.project.id, id)
    fields = {key: value for key, value in stated if key in _STATED} | repo_fields(project)
    fields |= {"id": declaration_id(project.id, id), "rule_id": id, "name": name, "title": stated.title.strip()}
    declaration = Declaration(**uow.new("declaration") | fields)
    is_new = id not in uow.records
    stored = _new_rule(uow, origin, id, declaration) if is_new else uow.get(Rule, id)
    if not stored.is_active:
        # Wherever else it once held, it stays retired.
        only_here = {"scope": "product", "products": [], "technologies": [], "holds_in": [project.id]}
        stored = stored.replace(status=ACTIVE, valid_until="", **only_here)
    is_shared = _holds_elsewhere(uow, origin, stored)
    rule = _released(stored, project.id) if is_shared else declaration.applied_to(stored)
    if rule != uow.records.get(id):
        uow.put(rule)
    changes = {key: value for key, value in declaration if key in _STATED}
    if earlier and not (changes := {key: value for key, value in changes.items() if value != getattr(earlier, key)}):
        return []
    uow.put(declaration)
    for offer in () if is_shared else uow.by_rule(Offer)[id]:
        uow.delete(offer.id)
    detail = describe_changes(earlier, changes) if earlier else f"as {name}, at {stated.level}"
    uow.add_history(rule, "declared in part" if is_shared else DECLARED, f"in {project.name}: {detail}", _REASON)
    sentences = [
        f"rules.{name} is {'changed' if earlier else 'in force'} ({id}, {stated.level}).",
        "It holds in other repositories too, where it stays as it was." if is_shared else "",
        f'Add `id = "{id}"` to it, so that `gate --offline` gives the same ids.'
        if id != rule_id(project.id, name, stated)
        else "",
        take_back_waived(uow, project, id, "It is waived in teamgraph.toml") if stated.waived else "",
        reach_warning(declaration.applied_to(rule)),
    ]
    return [" ".join(filter(None, sentences))]


def _new_rule(uow: UnitOfWork, origin: Origin, id: str, declaration: Declaration) -> Rule:
    # It takes no product, since another repository of that product has a file of its own.
    fields = uow.new("rule") | origin.scope_fields([]) | {"id": id, "title": declaration.title}
    return Rule(**fields, label=RULE_LABELS["design"], source_name=uow.caller.name, source_role="engineer")


def _withdraw(uow: UnitOfWork, origin: Origin, declaration: Declaration) -> str:
    uow.delete(declaration.id)
    rule = _released(uow.get(Rule, declaration.rule_id), origin.project.id)
    reason = f"rules.{declaration.name} was removed from the teamgraph.toml of {origin.project.name}"
    if _holds_elsewhere(uow, origin, rule):
        uow.add_history(uow.put(rule), "no longer declared", reason=reason)
        return f"rules.{declaration.name} is gone. {rule.id} is shared with other repositories, and holds as stored."
    uow.add_history(uow.put(rule.replace(status=RETIRED, valid_until=now())), "retired", reason=reason)
    return f"rules.{declaration.name} is gone, so {rule.id} is retired."


def _released(rule: Rule, project_id: str) -> Rule:
    return rule.replace(declared_in="", declared_as="") if rule.declared_in == project_id else rule


def _holds_elsewhere(uow: UnitOfWork, origin: Origin, rule: Rule) -> bool:
    here = KnowledgeScope.of(origin.project)
    others = [project for project in origin.projects if project.id != origin.project.id]
    return (
        rule.is_global
        or EVERYWHERE in rule.holds_in
        or not here.repos.issuperset(rule.holds_in)
        or any(KnowledgeScope.of(other).covers(rule) or uow.declaration(other.id, rule.id) for other in others)
    )
