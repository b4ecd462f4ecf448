"""Converts records to what callers see."""

from typing import Any

from teamgraph_memory.knowledge.model.records import Rule

_MAX_DETAIL_CHARS = 1000


def rule_fields(rule: Rule) -> dict[str, Any]:
    """Return the fields of the contracts' `TracedRule`, which are a superset of their `Rule`'s."""
    return rule.model_dump() | {
        "type": rule.label,
        "date": rule.date,
        "source_name": rule.asked_by,
        "detail": truncate_detail(rule.detail) or None,
        "paths": rule.paths or None,
        "forbid": rule.forbid or None,
        "require": rule.require or None,
        "last_violated": rule.last_violated or None,
    }


def truncate_detail(text: str) -> str:
    return text if len(text) <= _MAX_DETAIL_CHARS else f"{text[:_MAX_DETAIL_CHARS]}… (memory_get has the rest)"


def format_value(value: str | list[str]) -> str:
    """Format a field's value for a line of history."""
    return f"`{value if isinstance(value, str) else ' '.join(value)}`" if value else "none"
