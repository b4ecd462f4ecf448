"""Converts records to what callers see."""

from collections.abc import Mapping, Sequence
from typing import Any

from teamgraph_contracts.check_wording import describe
from teamgraph_contracts.checks import RuleCheck
from teamgraph_contracts.operations.enforcement import EnforcedRule, RuleWaiver
from teamgraph_memory.knowledge.model.records import Record, Rule

_MAX_DETAIL_CHARS = 1000


def rule_fields(rule: Rule, *, whole: bool = False) -> dict[str, Any]:
    """Return the fields of the contracts' `TracedRule`, which are a superset of their `Rule`'s.

    Unless the whole rule is wanted, a long detail is cut and the checks have no examples.
    """
    return dict(rule) | {
        "type": rule.label,
        "name": rule.declared_as or None,
        "date": rule.date,
        "source_name": rule.asked_by,
        "detail": (rule.detail if whole else truncate_detail(rule.detail)) or None,
        "paths": rule.paths or None,
        "forbid": rule.forbid or None,
        "require": rule.require or None,
        "checks": (rule.checks if whole else _without_examples(rule.checks)) or None,
        "last_violated": rule.last_violated or None,
    }


def enforced_rule(rule: Rule, waivers: Sequence[RuleWaiver] = ()) -> EnforcedRule:
    return EnforcedRule(
        **rule.check_fields() | {"checks": _without_examples(rule.checks)},
        id=rule.id,
        name=rule.declared_as,
        title=rule.title,
        gate=rule.is_gate,
        asked_by=rule.asked_by,
        repeat_count=rule.repeat_count,
        waivers=waivers,
    )


def truncate_detail(text: str) -> str:
    return text if len(text) <= _MAX_DETAIL_CHARS else f"{text[:_MAX_DETAIL_CHARS]}… (memory_get has the rest)"


def describe_changes(record: Record, changes: Mapping[str, Any]) -> str:
    """Word the new values of a record's fields for a line of history."""

    def transition(old: Any, new: Any) -> str:
        return f"stays {format_value(new)}" if old == new else f"{format_value(old)} to {format_value(new)}"

    return "; ".join(f"{name}: {transition(getattr(record, name), value)}" for name, value in changes.items())


def describe_values(values: Mapping[str, Any]) -> str:
    return "; ".join(f"{name}: {format_value(value)}" for name, value in values.items() if value)


def format_value(value: str | Sequence[str | RuleCheck]) -> str:
    """Format a field's value for a line of history."""
    if not value:
        return "none"
    if checks := [each for each in value if isinstance(each, RuleCheck)]:
        return f"[{', '.join(map(describe, checks))}]"
    return f"`{value if isinstance(value, str) else ' '.join(map(str, value))}`"


def _without_examples(checks: Sequence[RuleCheck]) -> list[RuleCheck]:
    return [check.replace(bad="", good="") for check in checks]
