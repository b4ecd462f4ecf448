"""The changes that only a person may make. Each one is added to the rule's history, with its author and reason."""

from typing import Any

from teamgraph_contracts.operations import rules as api
from teamgraph_contracts.operations.projects import Project
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_memory.knowledge.enforcement.checks import validate_check
from teamgraph_memory.knowledge.model.escalation import MUST_AT, SEVERITIES, severity_rank
from teamgraph_memory.knowledge.model.records import AUTOMATED, GATE, RETIRED, Entry, Rule, Violation, Waiver
from teamgraph_memory.knowledge.model.repository import UnitOfWork, now
from teamgraph_memory.knowledge.model.scope import repo_fields
from teamgraph_memory.knowledge.model.titles import contradicts
from teamgraph_memory.knowledge.model.views import format_value


def edit(uow: UnitOfWork, request: api.RuleEdit) -> api.Changed:
    wanted, entry = _wanted_fields(request), uow.get(Entry, request.id)
    if not isinstance(entry, Rule) and (refused := wanted.keys() - {"title", "detail", "products"}):
        raise Invalid(f"A {entry.kind} has only a title, detail and products to edit, and no {min(refused)}.")
    changes = {name: value for name, value in wanted.items() if value != getattr(entry, name)}
    if not changes:
        return api.Changed(id=entry.id, summary=f"{entry.id} is already so.")
    detail = "; ".join(
        f"{name}: {format_value(getattr(entry, name))} to {format_value(value)}" for name, value in changes.items()
    )
    if "products" in changes:
        changes["holds_in"] = [] if changes["products"] else entry.holds_in or [entry.project or uow.caller.project]
    if isinstance(entry, Rule) and (title := changes.get("title")):
        for other in uow.active_rules():
            if other.id != entry.id and other.has_title(title):
                raise Conflict(f"{other.id} has that title. Retire one of the two instead.")
        # Feedback in the old words is still a repeat, unless the new title says the opposite.
        changes["aliases"] = [old for old in (*entry.aliases, entry.title) if not contradicts(old, title)]
    uow.put(entry.replace(**changes))
    uow.add_history(entry, "edited", detail, request.reason)
    return api.Changed(id=entry.id, summary=f"Edited {entry.id}. {detail}.")


def retire(uow: UnitOfWork, request: api.RuleAction) -> api.Changed:
    if isinstance(waiver := uow.records.get(request.id), Waiver):
        uow.delete(waiver.id)
        uow.add_history(uow.get(Rule, waiver.rule_id), "waiver ended", waiver.id, request.reason)
        return api.Changed(id=waiver.id, summary=f"{waiver.id} has ended, and {waiver.rule_id} applies again.")
    entry = uow.get(Entry, request.id)
    if entry.status == RETIRED:
        raise Conflict(f"{entry.id} is retired already.")
    uow.put(entry.replace(status=RETIRED, valid_until=entry.valid_until or now()))
    uow.add_history(entry, "retired", reason=request.reason)
    return api.Changed(id=entry.id, summary=f"Retired {entry.id}, {entry.title!r}.")


def deescalate(uow: UnitOfWork, request: api.DeEscalate) -> api.Changed:
    rule = uow.active_rule(request.id)
    lower = SEVERITIES if rule.is_gate else SEVERITIES[severity_rank(rule.severity) + 1 :]
    if not lower or request.to not in (None, *lower):
        raise Invalid(f"{rule.id} is at {rule.level}. It can go down to: {', '.join(lower) or 'nothing; retire it'}.")
    severity = request.to or lower[0]
    # With its old count, the next mention would undo this at once, whatever the level.
    count = min(rule.repeat_count, MUST_AT if severity == "must" else 1)
    uow.put(rule.replace(severity=severity, enforcement=AUTOMATED, repeat_count=count))
    detail = f"{rule.level} to {severity}, count {rule.repeat_count} to {count}"
    uow.add_history(rule, "de-escalated", detail, request.reason)
    return api.Changed(id=rule.id, summary=f"{rule.id} went from {detail}.")


def waive(uow: UnitOfWork, project: Project, request: api.Waive) -> api.Changed:
    validate_check(request.paths, "", "")
    rule = uow.active_rule(request.id)
    limits = {name: value for name, value in request.model_dump(exclude={"id", "reason"}).items() if value}
    waiver = uow.put(Waiver(**uow.new("waiver"), **repo_fields(project), rule_id=rule.id, **limits))
    where = f"in {project.name}, for {'; '.join(f'{name} {format_value(value)}' for name, value in limits.items())}"
    uow.add_history(rule, "waived", f"{waiver.id} {where}", request.reason)
    return api.Changed(id=rule.id, summary=f"{rule.id} is waived {where}. To end that, retire {waiver.id}.")


def resolve(uow: UnitOfWork, request: api.RuleAction) -> api.Changed:
    is_rule = isinstance(uow.records.get(request.id), Rule)
    violations = uow.by_rule(Violation)[request.id] if is_rule else [uow.get(Violation, request.id)]
    if not (unresolved := [each for each in violations if not each.resolved]):
        return api.Changed(id=request.id, summary=f"{request.id} has nothing left to resolve.")
    for violation in unresolved:
        uow.put(violation.replace(resolved=True))
    rule = uow.get(Rule, unresolved[0].rule_id)
    uow.add_history(rule, "resolved", ", ".join(each.id for each in unresolved), request.reason)
    summary = f"Resolved {len(unresolved)} of the violations of {rule.id}. Its level is still {rule.level}."
    return api.Changed(id=request.id, summary=summary)


def _wanted_fields(request: api.RuleEdit) -> dict[str, Any]:
    wanted = request.model_dump(exclude={"id", "reason", "gate"}, exclude_none=True)
    if request.gate:
        wanted |= {"enforcement": GATE, "severity": "must"}
    if not wanted:
        raise Invalid("Give at least one thing to change, such as the title, paths or forbid.")
    validate_check(request.paths or (), request.forbid or "", request.require or "")
    return wanted
