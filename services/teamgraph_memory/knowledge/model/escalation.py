"""Escalates rules: at a count of two a rule becomes a `must`, and at three a CI gate.

Only taking back a false alarm lowers one here, and never below a level that a person set.
"""

import re
from collections.abc import Sequence
from typing import Any

from teamgraph_memory.knowledge.model.records import AUTOMATED, GATE, HistoryEvent, Rule, Violation
from teamgraph_memory.knowledge.model.repository import UnitOfWork
from teamgraph_memory.knowledge.model.scope import distinct

MUST_AT, GATE_AT = 2, 3
SEVERITIES = ("must", "should", "nice-to-have")
"""Strongest first."""
ESCALATED, DEESCALATED, EDITED, DECLARED = "escalated", "de-escalated", "edited", "declared"
"""The actions in a rule's history that may change its level."""
_SCOPES = ("global", "product", "feature", "screen")


def record_violation(uow: UnitOfWork, rule: Rule, **fields: Any) -> tuple[Violation, Rule]:
    """Record a violation with the given fields, and return it with the escalated rule."""
    violation = uow.put(Violation(**uow.new("violation"), rule_id=rule.id, **fields))
    count = rule.repeat_count + 1
    escalated = rule.replace(repeat_count=count, last_violated=violation.date)
    if not rule.declared_in:
        escalated = escalated.replace(
            severity="must" if count >= MUST_AT else rule.severity,
            enforcement=GATE if count >= GATE_AT else rule.enforcement,
        )
    if escalated.level != rule.level:
        reason = f"{violation.id} raised its count to {count}"
        uow.add_history(rule, ESCALATED, f"{rule.level} to {escalated.level}", reason)
    return violation, uow.put(escalated)


def take_back(uow: UnitOfWork, rule: Rule, violations: Sequence[Violation], reason: str) -> str:
    """Delete violations, undo what they added to the rule's count and level, and return a sentence that says so."""
    for violation in violations:
        uow.delete(violation.id)
    history, remaining = uow.by_rule(HistoryEvent)[rule.id], uow.by_rule(Violation)[rule.id]
    lowered_at = max((event.time for event in history if event.action == DEESCALATED), default="")
    count = rule.repeat_count - sum(1 for each in violations if each.time > lowered_at)
    if any(each.time <= lowered_at for each in violations):
        # The de-escalation has cut the count already, and what it kept may or may not include these.
        count = min(count, len(remaining) + 1)
    restored = rule.replace(repeat_count=max(count, 1), last_violated=remaining[-1].date if remaining else "")

    def is_undone(event: HistoryEvent, threshold: int) -> bool:
        is_still_caused = any(each.id in event.reason or each.time > event.time for each in remaining)
        return not rule.declared_in and (restored.repeat_count < threshold or not is_still_caused)

    to_gate = [event for event in _escalations(history, "enforcement") if event.detail.endswith(GATE)]
    if rule.is_gate and to_gate and is_undone(to_gate[-1], GATE_AT):
        restored = restored.replace(enforcement=AUTOMATED)
    to_must = [event for event in _escalations(history, "severity") if event.detail.startswith(SEVERITIES[1:])]
    if not restored.is_gate and to_must and is_undone(to_must[-1], MUST_AT):
        restored = restored.replace(severity=to_must[-1].detail.partition(" to ")[0])
    ids = ", ".join(each.id for each in violations)
    level = f", {rule.level} to {restored.level}" if restored.level != rule.level else ""
    outcome = f"count {rule.repeat_count} to {restored.repeat_count}{level}"
    uow.add_history(uow.put(restored), "taken back", f"{ids}: {outcome}", reason)
    return f"That takes back {ids}: {outcome}."


def _escalations(history: Sequence[HistoryEvent], field: str) -> list[HistoryEvent]:
    """Return the escalations since a person last set a field of the rule's level."""
    found: list[HistoryEvent] = []
    for event in history:
        is_edit = event.action == EDITED and re.search(rf"(?:^|; ){field}: ", event.detail)
        if is_edit or event.action in (DEESCALATED, DECLARED):
            found = []
        elif event.action == ESCALATED:
            found.append(event)
    return found


def reach_warning(rule: Rule) -> str:
    """Return a warning if the rule would hold up every change as a gate, and is one or is one step from it."""
    if rule.has_check or rule.paths not in ([], ["**"]) or not rule.is_active:
        return ""
    if rule.is_gate:
        state = f"{rule.id} is a CI gate with no globs and no check, so it will"
    elif rule.repeat_count >= GATE_AT - 1 and not rule.declared_in:
        state = f"One more mention or violation makes {rule.id} a CI gate. With no globs and no check, it will then"
    else:
        return ""
    fix = f"Give it paths or a check: `teamgraph rules edit {rule.id}`."
    if rule.declared_in:
        fix = f"Give it paths or checks under [rules.{rule.declared_as}]."
    return f"{state} hold up every change until a commit trailer addresses it. {fix}"


def widen(rule: Rule, mention: Rule) -> Rule:
    """Return the rule extended to where it was mentioned again, at the stronger of the two severities."""
    aliases = rule.aliases if rule.has_title(mention.title) else [*rule.aliases, mention.title]
    if rule.declared_in:
        return rule.replace(aliases=aliases)
    new_globs = [glob for glob in mention.paths if glob not in rule.paths and not glob.startswith("!")]
    return rule.replace(
        severity=min(rule.severity, mention.severity, key=severity_rank),
        scope=min(rule.scope, mention.scope, key=lambda scope: _rank(scope, _SCOPES)),
        products=distinct([*rule.products, *mention.products]),
        holds_in=distinct([*rule.holds_in, *mention.holds_in]),
        # In these three, an empty list means "all", so adding to one would narrow the rule.
        platforms=distinct([*rule.platforms, *mention.platforms]) if rule.platforms else [],
        patterns=distinct([*rule.patterns, *mention.patterns]) if rule.patterns else [],
        paths=[*new_globs, *rule.paths] if rule.paths else [],
        detail=rule.detail if mention.detail in rule.detail else f"{rule.detail}\n{mention.detail}".strip(),
        aliases=aliases,
    )


def severity_rank(severity: str) -> int:
    return _rank(severity, SEVERITIES)


def priority(rule: Rule) -> tuple[bool, int, int]:
    """Return a sort key: gates first, then by repeat count, then by severity."""
    return not rule.is_gate, -rule.repeat_count, severity_rank(rule.severity)


def _rank(value: str, order: Sequence[str]) -> int:
    # An imported rule may have any text here.
    return order.index(value) if value in order else len(order)
