"""Escalates rules: at a count of two a rule becomes a `must`, and at three a CI gate. Nothing here weakens one."""

from collections.abc import Sequence
from typing import Any

from teamgraph_memory.knowledge.model.records import GATE, Rule, Violation
from teamgraph_memory.knowledge.model.repository import UnitOfWork
from teamgraph_memory.knowledge.model.scope import distinct

MUST_AT, GATE_AT = 2, 3
SEVERITIES = ("must", "should", "nice-to-have")
"""Strongest first."""
_SCOPES = ("global", "product", "feature", "screen")


def record_violation(uow: UnitOfWork, rule: Rule, **fields: Any) -> tuple[Violation, Rule]:
    """Record a violation with the given fields, and return it with the escalated rule."""
    violation = uow.put(Violation(**uow.new("violation"), rule_id=rule.id, **fields))
    count = rule.repeat_count + 1
    escalated = rule.replace(
        repeat_count=count,
        last_violated=violation.date,
        severity="must" if count >= MUST_AT else rule.severity,
        enforcement=GATE if count >= GATE_AT else rule.enforcement,
    )
    if escalated.level != rule.level:
        reason = f"{violation.id} raised its count to {count}"
        uow.add_history(rule, "escalated", f"{rule.level} to {escalated.level}", reason)
    return violation, uow.put(escalated)


def widen(rule: Rule, mention: Rule) -> Rule:
    """Return the rule extended to where it was mentioned again, at the stronger of the two severities."""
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
        aliases=rule.aliases if rule.has_title(mention.title) else [*rule.aliases, mention.title],
    )


def severity_rank(severity: str) -> int:
    return _rank(severity, SEVERITIES)


def priority(rule: Rule) -> tuple[bool, int, int]:
    """Return a sort key: gates first, then by repeat count, then by severity."""
    return not rule.is_gate, -rule.repeat_count, severity_rank(rule.severity)


def _rank(value: str, order: Sequence[str]) -> int:
    # An imported rule may have any text here.
    return order.index(value) if value in order else len(order)
