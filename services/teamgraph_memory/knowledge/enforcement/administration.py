"""The changes that only a person may make. Each one is added to the rule's history, with its author and reason."""

from typing import Any

from teamgraph_checks.scope import validate_globs
from teamgraph_contracts.operations import rules as api
from teamgraph_contracts.operations.projects import Project
from teamgraph_contracts.redacting import redacted
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.knowledge.model import admission
from teamgraph_memory.knowledge.model.citations import put_with_citations
from teamgraph_memory.knowledge.model.escalation import (
    DEESCALATED,
    EDITED,
    MUST_AT,
    SEVERITIES,
    reach_warning,
    severity_rank,
)
from teamgraph_memory.knowledge.model.records import (
    AUTOMATED,
    CHECK_FIELDS,
    GATE,
    RETIRED,
    RULE_LABELS,
    Declaration,
    Entry,
    Rule,
    Violation,
    Waiver,
    level_fields,
)
from teamgraph_memory.knowledge.model.repository import UnitOfWork, now
from teamgraph_memory.knowledge.model.scope import KnowledgeScope, Origin, repo_fields
from teamgraph_memory.knowledge.model.similarity import contradiction_notices, paraphrases
from teamgraph_memory.knowledge.model.titles import contradicts
from teamgraph_memory.knowledge.model.views import describe_changes, format_value
from teamgraph_memory.knowledge.model.waivers import take_back_waived


def add(uow: UnitOfWork, origin: Origin, code: CodeView, request: api.RuleAdd) -> api.Changed:
    admission.prove("", request, origin.project)
    stated, title = redacted(request), request.title.strip()
    peers = KnowledgeScope.of(origin.project).select(uow.seen_from(origin.project.id).active_rules())
    if known := next((rule for rule in peers if rule.has_title(title)), None):
        raise Conflict(f"{known.id} has that title. Change it with `teamgraph rules edit {known.id}`.")
    similar = paraphrases(title, peers, {})
    rule = Rule(
        **uow.new("rule") | origin.rule_scope_fields([]) | level_fields(stated.level),
        **{name: getattr(stated, name) for name in ("detail", *CHECK_FIELDS)},
        label=RULE_LABELS["design"],
        title=title,
        source_name=uow.caller.name,
        source_role="engineer",
        resembles=[each.id for each in similar],
    )
    put_with_citations(uow, rule, code)
    return _changed(
        rule.id,
        f"Added {rule.id}, {title!r}, at {rule.level}.",
        *contradiction_notices(title, peers),
        *(f"It resembles {each.id}, {each.title!r}." for each in similar),
        reach_warning(rule),
    )


def edit(uow: UnitOfWork, request: api.RuleEdit, project: Project | None = None) -> api.Changed:
    """Change an entry. A `run` check must name a command of the given project."""
    wanted, entry = _wanted_fields(redacted(request)), _changeable(uow, request.id)
    if not isinstance(entry, Rule) and (refused := wanted.keys() - {"title", "detail", "products"}):
        raise Invalid(f"A {entry.kind} has only a title, detail and products to edit, and no {min(refused)}.")
    # Choosing the level that escalation gave a rule is recorded too, so that no waiver can lower it afterwards.
    chosen = ("enforcement", "severity") if isinstance(entry, Rule) and entry.is_repeated else ()
    changes = {name: value for name, value in wanted.items() if value != getattr(entry, name) or name in chosen}
    if isinstance(entry, Rule) and not wanted.keys().isdisjoint(CHECK_FIELDS):
        given = {name: value for name, value in _wanted_fields(request).items() if name in CHECK_FIELDS}
        admission.prove("", entry.replace(**given), project)
    if not changes:
        return api.Changed(id=entry.id, summary=f"{entry.id} is already so.")
    detail = describe_changes(entry, changes)
    if "products" in changes:
        changes["holds_in"] = [] if changes["products"] else entry.holds_in or [entry.project or uow.caller.project]
    if isinstance(entry, Rule) and (title := changes.get("title")):
        for other in uow.active_rules():
            if other.id != entry.id and other.has_title(title):
                raise Conflict(f"{other.id} has that title. Retire one of the two instead.")
        # Feedback in the old words is still a repeat, unless the new title says the opposite.
        changes["aliases"] = [old for old in (*entry.aliases, entry.title) if not contradicts(old, title)]
    edited = uow.put(entry.replace(**changes))
    uow.add_history(entry, EDITED, detail, request.reason)
    warning = reach_warning(edited) if isinstance(edited, Rule) else ""
    return _changed(entry.id, f"Edited {entry.id}. {detail}.", warning)


def retire(uow: UnitOfWork, request: api.RuleAction) -> api.Changed:
    if isinstance(waiver := uow.records.get(request.id), Waiver):
        uow.delete(waiver.id)
        uow.add_history(uow.get(Rule, waiver.rule_id), "waiver ended", waiver.id, request.reason)
        return api.Changed(id=waiver.id, summary=f"{waiver.id} has ended, and {waiver.rule_id} applies again.")
    entry = _changeable(uow, request.id)
    if declarations := uow.by_rule(Declaration)[entry.id]:
        raise _kept_in_file(declarations[0], "Remove it there first, and run `teamgraph apply`.")
    if entry.status == RETIRED:
        raise Conflict(f"{entry.id} is retired already.")
    uow.put(entry.replace(status=RETIRED, valid_until=entry.valid_until or now()))
    uow.add_history(entry, "retired", reason=request.reason)
    return api.Changed(id=entry.id, summary=f"Retired {entry.id}, {entry.title!r}.")


def deescalate(uow: UnitOfWork, request: api.DeEscalate) -> api.Changed:
    rule = uow.active_rule(_changeable(uow, request.id).id)
    lower = SEVERITIES if rule.is_gate else SEVERITIES[severity_rank(rule.severity) + 1 :]
    if not lower or request.to not in (None, *lower):
        raise Invalid(f"{rule.id} is at {rule.level}. It can go down to: {', '.join(lower) or 'nothing; retire it'}.")
    severity = request.to or lower[0]
    # With its old count, the next mention would undo this at once, whatever the level.
    count = min(rule.repeat_count, MUST_AT if severity == "must" else 1)
    lowered = uow.put(rule.replace(severity=severity, enforcement=AUTOMATED, repeat_count=count))
    detail = f"{rule.level} to {severity}, count {rule.repeat_count} to {count}"
    uow.add_history(rule, DEESCALATED, detail, request.reason)
    return _changed(rule.id, f"{rule.id} went from {detail}.", reach_warning(lowered))


def waive(uow: UnitOfWork, project: Project, request: api.Waive) -> api.Changed:
    validate_globs("paths", request.paths)
    rule = uow.active_rule(uow.resolve(project.id, request.id))
    limits = {name: value for name, value in request.model_dump(exclude={"id", "reason"}).items() if value}
    waiver = uow.put(Waiver(**uow.new("waiver"), **repo_fields(project), rule_id=rule.id, **limits))
    where = f"in {project.name}, for {'; '.join(f'{name} {format_value(value)}' for name, value in limits.items())}"
    uow.add_history(rule, "waived", f"{waiver.id} {where}", request.reason)
    declaration = uow.declaration(project.id, rule.id)
    return _changed(
        rule.id,
        f"{rule.id} is waived {where}.",
        take_back_waived(uow, project, rule.id, request.reason),
        f"`gate --offline` reads only the `waived` list of [rules.{declaration.name}]." if declaration else "",
        f"To end the waiver, retire {waiver.id}.",
    )


def resolve(uow: UnitOfWork, request: api.RuleAction) -> api.Changed:
    id = uow.resolve(uow.caller.project, request.id)
    violations = uow.by_rule(Violation)[id] if isinstance(uow.records.get(id), Rule) else [uow.get(Violation, id)]
    if not (unresolved := [each for each in violations if not each.resolved]):
        return api.Changed(id=request.id, summary=f"{request.id} has nothing left to resolve.")
    for violation in unresolved:
        uow.put(violation.replace(resolved=True))
    rule = uow.get(Rule, unresolved[0].rule_id)
    uow.add_history(rule, "resolved", ", ".join(each.id for each in unresolved), request.reason)
    summary = f"Resolved {len(unresolved)} of the violations of {rule.id}. Its level is still {rule.level}."
    return api.Changed(id=request.id, summary=summary)


def _changeable(uow: UnitOfWork, reference: str) -> Entry:
    """Return the entry with this id or name. Raises Conflict for a rule that is changed in a `teamgraph.toml`."""
    entry = uow.get(Entry, uow.resolve(uow.caller.project, reference))
    owner = entry.declared_in if isinstance(entry, Rule) else ""
    if declaration := uow.declaration(owner or uow.caller.project, entry.id):
        elsewhere = "" if owner else " To change it for the other repositories, run this outside of that one."
        raise _kept_in_file(declaration, f"Change or remove it there, and run `teamgraph apply`.{elsewhere}")
    return entry


def _kept_in_file(declaration: Declaration, fix: str) -> Conflict:
    place = f"[rules.{declaration.name}] in the teamgraph.toml of {declaration.repo}"
    return Conflict(f"{declaration.rule_id} is kept as {place}. {fix}")


def _changed(id: str, *sentences: str) -> api.Changed:
    return api.Changed(id=id, summary=" ".join(filter(None, sentences)))


def _wanted_fields(request: api.RuleEdit) -> dict[str, Any]:
    wanted = {name: value for name, value in request if value is not None and name not in ("id", "reason", "gate")}
    if request.gate:
        wanted |= level_fields(GATE)
    if not wanted:
        raise Invalid("Give at least one thing to change, such as the title, paths or forbid.")
    return wanted
