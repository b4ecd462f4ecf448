"""Records as callers see them."""

from typing import Any

from teamgraph_contracts.operations import knowledge_guarding as api
from teamgraph_memory.knowledge.library import Knowledge
from teamgraph_memory.knowledge.records import Rule, Violation

_DETAIL_CHARS = 1000


def rule_fields(rule: Rule) -> dict[str, Any]:
    """Those of `api.TracedRule`, which include those of `api.Rule`."""
    optional = {
        "detail": shown_detail(rule.detail),
        "paths": rule.paths,
        "forbid": rule.forbid,
        "require": rule.require,
    }
    return {
        **rule.model_dump(),
        **{name: value or None for name, value in optional.items()},
        "type": rule.label,
        "date": rule.date,
        "source_name": rule.asked_by,
        "last_violated": rule.last_violated or None,
    }


def shown_rule(rule: Rule) -> api.Rule:
    return api.Rule(**rule_fields(rule))


def shown_violation(knowledge: Knowledge, violation: Violation) -> api.Violation:
    title = knowledge.get(Rule, violation.rule_id).title
    return api.Violation(**violation.model_dump(), rule_title=title, date=violation.date)


def shown_detail(text: str) -> str:
    return text if len(text) <= _DETAIL_CHARS else f"{text[:_DETAIL_CHARS]}… (memory_get has the rest)"


def written(value: str | list[str]) -> str:
    """A field's value in a line of history."""
    return f"`{value if isinstance(value, str) else ' '.join(value)}`" if value else "none"
