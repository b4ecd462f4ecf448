"""Writes rules into `[rules]` of `teamgraph.toml`. The rest of the file stays as it is."""

import contextlib
import re
import tomllib
import unicodedata
from collections.abc import Collection, Mapping
from typing import Any

import tomlkit
from tomlkit.items import Item, Table

from teamgraph_contracts.policy.rules import PolicyRule

_MAX_NAME_WORDS = 5
_MAX_NAME_CHARS = 50
_MAX_LINE_CHARS = 100
_LEFT_OUT_OF_NAMES = frozenset({"a", "an", "the", "is", "are", "be", "to", "of", "in", "for", "and", "must", "should"})


def readable_name(title: str, taken: Collection[str]) -> str:
    """Return a key for a rule, made of its title's first words, that is not yet taken."""
    unaccented = unicodedata.normalize("NFKD", title.lower().replace("'", "")).encode("ascii", "ignore").decode()
    words = [word for word in re.findall("[a-z0-9]+", unaccented) if word not in _LEFT_OUT_OF_NAMES]
    stem = "-".join(words[:_MAX_NAME_WORDS])[:_MAX_NAME_CHARS].rstrip("-") or "rule"
    candidates = [stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2))]
    return next(name for name in candidates if name not in taken)


def with_rule(text: str, name: str, rule: PolicyRule) -> str:
    """Return the file's text with one more rule."""
    stated = {"title": rule.title, "level": rule.level} | rule.model_dump(mode="json", exclude_defaults=True)
    # Bytes that are not UTF-8 pass through as surrogates, and only ASCII is sure to fit their encoding.
    ascii_only = bool(re.search("[\udc80-\udcff]", text))
    values = {key: _item(value, ascii_only) for key, value in stated.items()}
    appended = "\n".join(filter(None, [text, tomlkit.dumps({"rules": {name: _table(values)}})]))
    with contextlib.suppress(tomllib.TOMLDecodeError):
        tomllib.loads(appended)
        return appended
    # `rules` is an inline table, which no later heading may extend.
    document = tomlkit.parse(text)
    document.setdefault("rules", {})[name] = _item(stated, ascii_only, is_nested=True)
    return tomlkit.dumps(document)


def with_waived(text: str, name: str, findings: Collection[str]) -> str:
    """Return the file's text with more waived findings for one of its rules."""
    document = tomlkit.parse(text)
    rule = document.setdefault("rules", {})[name]
    if "waived" not in rule:
        _add_key(rule, "waived", [])
    rule["waived"].extend(findings)
    return tomlkit.dumps(document)


def _add_key(table: Any, key: str, value: Any) -> None:
    """Add a key after a table's last one. tomlkit would put it below the comment that heads the next table."""
    body = table.value.body if isinstance(table, Table) else []
    trailing = []
    while body and body[-1][0] is None:
        trailing.append(body.pop())
    table[key] = value
    body += reversed(trailing)


def _table(values: Mapping[str, Item]) -> Item:
    table = tomlkit.table()
    table.update(values)
    return table


def _item(value: Any, ascii_only: bool, *, is_nested: bool = False) -> Item:
    """Return a value as a person would write it: tables inline, regexes unescaped, and a long list on several lines."""
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _item(each, ascii_only, is_nested=True) for key, each in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(_item(each, ascii_only, is_nested=True) for each in value)
        return array.multiline(not is_nested and len(array.as_string()) > _MAX_LINE_CHARS)
    if not isinstance(value, str):
        scalar: Item = tomlkit.item(value)
        return scalar
    if not value.isprintable() or (ascii_only and not value.isascii()):
        return tomlkit.value(f'"{"".join(_escaped(each, ascii_only) for each in value)}"')
    return tomlkit.string(value, literal="'" not in value and bool(re.search(r'[\\"]', value)))


def _escaped(character: str, ascii_only: bool) -> str:
    """Escape for TOML 1.0. tomlkit writes `\\e`, which only TOML 1.1 has, and leaves other scripts as they are."""
    if short := {"\n": r"\n", "\t": r"\t", '"': r"\"", "\\": r"\\"}.get(character):
        return short
    is_plain = character.isprintable() and (character.isascii() or not ascii_only)
    return character if is_plain else f"\\U{ord(character):08X}"
