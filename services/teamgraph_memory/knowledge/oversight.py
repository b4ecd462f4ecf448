"""What only a person may do to a rule. Each act joins the rule's history, with its author and reason."""

from collections.abc import Callable
from typing import Any

from teamgraph_contracts.operations import rules as api
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.checks import require_usable
from teamgraph_memory.knowledge.escalation import MUST_AT, SEVERITIES, severity_rank
from teamgraph_memory.knowledge.library import Draft, now
from teamgraph_memory.knowledge.preview import previews
from teamgraph_memory.knowledge.reach import stamp
from teamgraph_memory.knowledge.records import AUTOMATED, GATE, RETIRED, Entry, Rule, Violation, Waiver
from teamgraph_memory.knowledge.views import written
from teamgraph_memory.knowledge.wording import opposes
from teamgraph_runtime.routes import Call

_CHECK = {"paths", "forbid", "require"}


async def edit(memory: Memory, call: Call, request: api.RuleEdit) -> api.Changed:
    wanted = request.model_dump(exclude={"id", "reason", "gate"}, exclude_none=True)
    if request.gate:
        wanted |= {"enforcement": GATE, "severity": "must"}
    if not wanted:
        raise Invalid("Give at least one thing to change, such as the title, paths or forbid.")
    require_usable(request.paths or (), request.forbid or "", request.require or "")
    changed = await _act(memory, call, request, lambda draft: _edit(draft, request, wanted))
    if not (call.caller.project and _CHECK & wanted.keys()):
        return changed
    shown = await previews(memory, call.caller, [(await memory.library.read()).get(Rule, request.id)])
    return changed.replace(preview=shown[0] if shown else None)


async def retire(memory: Memory, call: Call, request: api.Reasoned) -> api.Changed:
    def act(draft: Draft) -> str:
        if isinstance(waiver := draft.records.get(request.id), Waiver):
            draft.delete(waiver)
            draft.note(draft.get(Rule, waiver.rule_id), "waiver ended", waiver.id, request.reason)
            return f"{waiver.id} has ended, and {waiver.rule_id} applies again."
        entry = draft.get(Entry, request.id)
        if entry.status == RETIRED:
            raise Conflict(f"{entry.id} is retired already.")
        draft.put(entry.replace(status=RETIRED, valid_until=entry.valid_until or now()))
        draft.note(entry, "retired", reason=request.reason)
        return f"Retired {entry.id}, {entry.title!r}."

    return await _act(memory, call, request, act)


async def deescalate(memory: Memory, call: Call, request: api.DeEscalate) -> api.Changed:
    def act(draft: Draft) -> str:
        rule = draft.rule_in_force(request.id)
        lower = SEVERITIES if rule.is_gate else SEVERITIES[severity_rank(rule.severity) + 1 :]
        if not lower or request.to not in (None, *lower):
            raise Invalid(
                f"{rule.id} is at {rule.level}. It can go down to: {', '.join(lower) or 'nothing; retire it'}."
            )
        severity = request.to or lower[0]
        # With its old count, the next mention would undo this at once, whatever the level.
        count = min(rule.repeat_count, MUST_AT if severity == "must" else 1)
        draft.put(rule.replace(severity=severity, enforcement=AUTOMATED, repeat_count=count))
        detail = f"{rule.level} to {severity}, count {rule.repeat_count} to {count}"
        draft.note(rule, "de-escalated", detail, request.reason)
        return f"{rule.id} went from {detail}."

    return await _act(memory, call, request, act)


async def waive(memory: Memory, call: Call, request: api.Waive) -> api.Changed:
    require_usable(request.paths, "", "")
    project = await memory.runtime.directory.project(call.caller.project)
    bounds = {name: value for name, value in request.model_dump(exclude={"id", "reason"}).items() if value}

    def act(draft: Draft) -> str:
        rule = draft.rule_in_force(request.id)
        waiver = draft.put(Waiver(**draft.new("waiver"), **stamp(project), rule_id=rule.id, **bounds))
        where = f"in {project.name}, for {'; '.join(f'{name} {written(value)}' for name, value in bounds.items())}"
        draft.note(rule, "waived", f"{waiver.id} {where}", request.reason)
        return f"{rule.id} is waived {where}. To end that, retire {waiver.id}."

    return await _act(memory, call, request, act)


async def resolve(memory: Memory, call: Call, request: api.Reasoned) -> api.Changed:
    def act(draft: Draft) -> str:
        is_rule = isinstance(draft.records.get(request.id), Rule)
        named = draft.by_rule(Violation)[request.id] if is_rule else [draft.get(Violation, request.id)]
        if not (unresolved := [each for each in named if not each.resolved]):
            return f"{request.id} has nothing left to resolve."
        for violation in unresolved:
            draft.put(violation.replace(resolved=True))
        rule = draft.get(Rule, unresolved[0].rule_id)
        draft.note(rule, "resolved", ", ".join(each.id for each in unresolved), request.reason)
        return f"Resolved {len(unresolved)} of the violations of {rule.id}. Its level is still {rule.level}."

    return await _act(memory, call, request, act)


async def _act(memory: Memory, call: Call, request: api.Reasoned, act: Callable[[Draft], str]) -> api.Changed:
    return await memory.library.write(call, lambda draft: api.Changed(id=request.id, summary=act(draft)))


def _edit(draft: Draft, request: api.RuleEdit, wanted: dict[str, Any]) -> str:
    entry = draft.get(Entry, request.id)
    if not isinstance(entry, Rule) and (refused := wanted.keys() - {"title", "detail", "products"}):
        raise Invalid(f"A {entry.kind} has only a title, detail and products to edit, and no {min(refused)}.")
    changes = {name: value for name, value in wanted.items() if value != getattr(entry, name)}
    if not changes:
        return f"{entry.id} is already so."
    detail = "; ".join(f"{name}: {written(getattr(entry, name))} to {written(new)}" for name, new in changes.items())
    if "products" in changes:
        home = entry.project or draft.caller.project
        changes["holds_in"] = [] if changes["products"] else entry.holds_in or [home]
    if isinstance(entry, Rule) and "title" in changes:
        _require_free(draft, entry, changes["title"])
        changes["aliases"] = _aliases(entry, changes["title"])
    draft.put(entry.replace(**changes))
    draft.note(entry, "edited", detail, request.reason)
    return f"Edited {entry.id}. {detail}."


def _require_free(draft: Draft, rule: Rule, title: str) -> None:
    for other in draft.rules():
        if other.id != rule.id and other.is_titled(title):
            raise Conflict(f"{other.id} has that title. Retire one of the two instead.")


def _aliases(rule: Rule, title: str) -> list[str]:
    """Feedback in the old words is still a repeat, unless the rule now says the opposite."""
    return [earlier for earlier in (*rule.aliases, rule.title) if not opposes(earlier, title)]
