"""Removes secrets from text, and keeps everything around them, line numbers included.

Matching takes linear time: every repeat is bounded, or ends where the next attempt could begin. Patterns are compiled
only when the text holds one of their hints, because a hook pays for that at each start.
"""

from typing import Any

from teamgraph_core.redaction.forms import find_by_pattern
from teamgraph_core.redaction.names import find_by_name
from teamgraph_core.redaction.values import REDACTED

__all__ = ["REDACTED", "RULES_VERSION", "redact", "redact_values"]

RULES_VERSION = 3
"""Increase it when the rules find more: maintenance then redacts what is stored again."""
_MIN_SECRET_CHARS = 8


def redact(text: str) -> str:
    """Replace secrets that are known by their form, by their place in a command, or by the name that they are given."""
    if len(text) < _MIN_SECRET_CHARS:
        return text
    # `str.lower` alone does not keep every character in its place.
    lowered = text.encode("ascii", errors="replace").decode().lower()
    parts, position = [], 0
    for start, end in sorted([*find_by_pattern(text, lowered), *find_by_name(text, lowered)]):
        if start >= position:
            parts += [text[position:start], REDACTED]
        parts.append("\n" * text.count("\n", max(start, position), end))
        position = max(position, end)
    return "".join([*parts, text[position:]])


def redact_values(value: Any) -> Any:
    """Redact every string in JSON-like data."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, list):
        return [redact_values(item) for item in value]
    if isinstance(value, dict):
        return {key: redact_values(item) for key, item in value.items()}
    return value
