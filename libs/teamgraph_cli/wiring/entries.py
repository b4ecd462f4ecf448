"""Adds our entries to a client's settings, and takes them out, leaving everything else as it is."""

import re
from typing import Any

SERVER = "teamgraph"
_OUR_HOOK = re.compile(r"teamgraph-hook['\"]? \w+ \w+$")

Settings = dict[str, Any]


def merge_settings(theirs: Any, ours: Any, key_path: str = "") -> Any:
    """Merge our settings into theirs. Raises ValueError where theirs have another shape than the client documents."""
    if not isinstance(ours, dict | list):
        return ours
    if not isinstance(theirs, type(ours)):
        raise ValueError(f"{key_path or 'its content'} should be {'an object' if isinstance(ours, dict) else 'a list'}")
    if isinstance(ours, dict):
        return dict(theirs) | {
            key: merge_settings(theirs[key], value, f"{key_path}.{key}".lstrip(".")) if key in theirs else value
            for key, value in ours.items()
        }
    if key_path.endswith(".args"):
        return ours
    # Hooks of an earlier installation make way, and those that are still right keep their place.
    kept = [item for old in theirs for item in ([old] if old in ours else _without_hooks([old]))]
    return kept + [item for item in ours if item not in kept]


def subtract_settings(theirs: Any, ours: Any) -> Any:
    """Return their settings without our server, hooks and list items, or what held nothing else."""
    if isinstance(theirs, list) and isinstance(ours, list):
        return [item for item in _without_hooks(theirs) if item not in ours]
    if not (isinstance(theirs, dict) and isinstance(ours, dict)):
        return theirs
    rest = {key: subtract_settings(value, ours.get(key)) for key, value in theirs.items() if key != SERVER}
    rest = {key: value for key, value in rest.items() if value or value == theirs[key]}
    # A format's version number is ours only when nothing else is left for it to describe.
    return {} if rest.keys() == {"version"} and rest != theirs else rest


def _without_hooks(entries: list[Any]) -> list[Any]:
    """Remove our hooks. An entry is a hook or, in most clients, a group of hooks."""
    kept = []
    for entry in entries:
        if isinstance(entry, dict) and isinstance(group := entry.get("hooks"), list) and group:
            if rest := _without_hooks(group):
                kept.append(entry | {"hooks": rest})
        elif not (isinstance(entry, dict) and _OUR_HOOK.search(str(entry.get("command", "")))):
            kept.append(entry)
    return kept
