"""A second mention or violation makes a rule a must, and a third a gate. Nothing here ever weakens one."""

from collections.abc import Sequence
from typing import Any

from teamgraph_memory.knowledge.library import Draft
from teamgraph_memory.knowledge.reach import distinct
from teamgraph_memory.knowledge.records import GATE, Rule, Violation

MUST_AT, GATE_AT = 2, 3
SEVERITIES = ("must", "should", "nice-to-have")
"""Strongest first."""
_SCOPES = ("global", "product", "feature", "screen")


def violate(draft: Draft, rule: Rule, **facts: Any) -> tuple[Violation, Rule]:
    """Record a violation with the given fields, and return it with the rule as it then stands."""
    violation = draft.put(Violation(**draft.new("violation"), rule_id=rule.id, **facts))
    count = rule.repeat_count + 1
    counted = rule.replace(
        repeat_count=count,
        last_violated=violation.date,
        severity="must" if count >= MUST_AT else rule.severity,
        enforcement=GATE if count >= GATE_AT else rule.enforcement,
    )
    if counted.level != rule.level:
        draft.note(rule, "escalated", f"{rule.level} to {counted.level}", f"{violation.id} raised its count to {count}")
    return violation, draft.put(counted)


def widened(rule: Rule, mention: Rule) -> Rule:
    """The rule, holding also where it was mentioned again, and at least as strongly."""
    new_globs = [glob for glob in mention.paths if glob not in rule.paths and not glob.startswith("!")]
    return rule.replace(
        severity=min(rule.severity, mention.severity, key=severity_rank),
        scope=min(rule.scope, mention.scope, key=lambda scope: _rank(scope, _SCOPES)),
        products=distinct([*rule.products, *mention.products]),
        holds_in=distinct([*rule.holds_in, *mention.holds_in]),
        # In these three, an empty list means "all", so adding to one would narrow the rule.
        platforms=rule.platforms and distinct([*rule.platforms, *mention.platforms]),
        patterns=rule.patterns and distinct([*rule.patterns, *mention.patterns]),
        paths=rule.paths and [*new_globs, *rule.paths],
        detail=rule.detail if mention.detail in rule.detail else f"{rule.detail}\n{mention.detail}".strip(),
        aliases=rule.aliases if rule.is_titled(mention.title) else [*rule.aliases, mention.title],
    )


def severity_rank(severity: str) -> int:
    return _rank(severity, SEVERITIES)


def weight(rule: Rule) -> tuple[bool, int, int]:
    """Sorts gates first, then by repeat count, then by severity."""
    return not rule.is_gate, -rule.repeat_count, severity_rank(rule.severity)


def _rank(value: str, order: Sequence[str]) -> int:
    # An imported rule may have any text here.
    return order.index(value) if value in order else len(order)
