"""Reads the `use` declarations of Rust and PHP, for the index and for rules about imports."""

import re
from collections.abc import Iterator

from teamgraph_contracts.parsed import EVERYTHING, Import

_USE_TOKEN = re.compile(r"[{},*]|\w+")
_USE_KEYWORDS = frozenset({"use", "function", "const"})
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)


def read_use_tree(statement: str) -> Iterator[Import]:
    """Flatten Rust's `a::{b, c as d, e::*}` and PHP's `A\\{B, C as D}`."""
    prefixes: list[list[str]] = [[]]
    path: list[str] = []
    for token in [*_USE_TOKEN.findall(_COMMENT.sub("", statement)), ","]:
        if token == "{":
            prefixes.append(prefixes[-1] + path)
            path = []
        elif token in ",}":
            if path:
                yield _use_import(prefixes[-1], path)
            path = []
            if token == "}" and len(prefixes) > 1:
                prefixes.pop()
        elif path or token not in _USE_KEYWORDS:
            path.append(token)


def _use_import(prefix: list[str], path: list[str]) -> Import:
    alias = ""
    if path[-2:-1] == ["as"]:
        path, alias = path[:-2], path[-1]
    *module, member = (prefix if path == ["self"] else prefix + path) or [EVERYTHING]
    return Import(".".join(module), member, alias) if module else Import(member, "", alias or member)
