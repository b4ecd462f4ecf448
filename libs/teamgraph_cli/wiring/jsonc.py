"""Edits JSON in place, so that comments, order and layout survive wherever the value does not change."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

_TRIVIA = re.compile(r"(?:\s+|//[^\n]*|/\*.*?\*/)*", re.DOTALL)
_DECODER = json.JSONDecoder()


@dataclass
class _Item:
    lead: str
    """The space and comments before it."""
    key: str
    head: str
    """An object member's text up to its value."""
    node: "_Node"
    trail: str = ""
    """The space and comments between it and its comma."""


@dataclass
class _Node:
    text: str
    value: Any
    items: list[_Item] = field(default_factory=list)
    tail: str = ""
    """The space and comments before the closing bracket."""


def loads(text: str) -> Any:
    """Parse JSON with comments. Raises json.JSONDecodeError."""
    return _document(text)[1].value


def rewrite(text: str, value: Any) -> str:
    """Return the text, changed as little as it takes to hold `value`. New items go last."""
    before, root, after = _document(text)
    indent = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    return before + _render(root, value, indent[0] if indent else "  ", depth=0) + after


def _document(text: str) -> tuple[str, _Node, str]:
    start = _skip_trivia(text, 0)
    root = _parse(text, start)
    end = start + len(root.text)
    if _skip_trivia(text, end) < len(text):
        raise json.JSONDecodeError("Extra data", text, _skip_trivia(text, end))
    return text[:start], root, text[end:]


def _skip_trivia(text: str, at: int) -> int:
    return found.end() if (found := _TRIVIA.match(text, at)) else at


def _parse(text: str, start: int) -> _Node:
    closer = {"{": "}", "[": "]"}.get(text[start : start + 1])
    if closer is None:
        value, end = _DECODER.raw_decode(text, start)
        return _Node(text[start:end], value)
    items: list[_Item] = []
    at = start + 1
    while not text.startswith(closer, _skip_trivia(text, at)):
        if items:
            comma = _expect(text, at, ",")
            items[-1].trail, at = text[at : comma - 1], comma
        items.append(item := _parse_item(text, at, keyed=closer == "}"))
        at += len(item.lead + item.head + item.node.text)
    end = _skip_trivia(text, at)
    if closer == "}" and len({item.key for item in items}) < len(items):
        raise json.JSONDecodeError("A name appears twice in the object", text, start)
    value = {item.key: item.node.value for item in items} if closer == "}" else [item.node.value for item in items]
    return _Node(text[start : end + 1], value, items, tail=text[at:end])


def _parse_item(text: str, at: int, *, keyed: bool) -> _Item:
    start = value_at = _skip_trivia(text, at)
    key = ""
    if keyed:
        _expect(text, start, '"')
        key, end = _DECODER.raw_decode(text, start)
        value_at = _skip_trivia(text, _expect(text, end, ":"))
    return _Item(text[at:start], key, text[start:value_at], _parse(text, value_at))


def _expect(text: str, at: int, sign: str) -> int:
    if not text.startswith(sign, at := _skip_trivia(text, at)):
        raise json.JSONDecodeError(f"Expecting {sign!r}", text, at)
    return at + 1


def _render(node: _Node, value: Any, indent: str, depth: int) -> str:
    if node.value == value:
        return node.text
    if type(node.value) is not type(value) or not isinstance(value, dict | list):
        return _dump(value, indent, depth)
    added = dict(value) if isinstance(value, dict) else list(value)
    kept, comments = [], ""
    for item in node.items:
        if isinstance(added, dict) and item.key in added:
            body = _render(item.node, added.pop(item.key), indent, depth + 1)
        elif isinstance(added, list) and item.node.value in added:
            added.remove(item.node.value)
            body = item.node.text
        else:
            comments = _join_comments(comments, (item.lead + item.trail).rstrip())
            continue
        kept.append(_join_comments(comments, item.lead) + item.head + body + item.trail)
        comments = ""
    tail = _join_comments(comments, node.tail)
    heads = [f"{json.dumps(key)}: " for key in added] if isinstance(added, dict) else [""] * len(added)
    for head, new in zip(heads, added.values() if isinstance(added, dict) else added, strict=True):
        if node.items and "\n" not in node.text:
            kept.append(f" {head}{json.dumps(new, ensure_ascii=False)}")
        else:
            kept.append(f"{tail.rstrip()}\n{indent * (depth + 1)}{head}{_dump(new, indent, depth + 1)}")
            tail = f"\n{indent * depth}"
    return node.text[0] + ",".join(kept) + (tail if kept or tail.strip() else "") + node.text[-1]


def _join_comments(comments: str, following: str) -> str:
    # A line comment would swallow whatever came next on its line.
    return comments + ("\n" if comments and following and not following.startswith("\n") else "") + following


def _dump(value: Any, indent: str, depth: int) -> str:
    return json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", f"\n{indent * depth}")
