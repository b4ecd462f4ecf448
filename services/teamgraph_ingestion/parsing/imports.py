"""Reads the modules and members that import statements name."""

import re
from collections.abc import Iterator, Mapping

from teamgraph_contracts.parsed import EVERYTHING, Import

DEFAULT_EXPORT = "default"

_USE_TOKEN = re.compile(r"[{},*]|\w+")
_USE_KEYWORDS = frozenset({"use", "function", "const"})
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_LAST_STRING = re.compile(r"""['"]([^'"\n]+)['"]\W*$""")


def read_imports(found: Mapping[str, str]) -> list[Import]:
    """Return the imports in one match of a query, given the text of its captures."""
    if "use" in found:
        return list(_use_tree(found["use"]))
    if "default" in found:
        # An import from no module renames one of the file's own symbols.
        return [Import("", found["default"], DEFAULT_EXPORT)]
    if "relative" in found:
        return [Import("./" + _unquoted(found["relative"]))]
    if "include" in found:
        return [Import("./" + path.lstrip("/")) for path in _LAST_STRING.findall(found["include"][-500:])]
    return [Import(_unquoted(found["module"]), _unquoted(found.get("member", "")), found.get("alias", ""))]


def _unquoted(text: str) -> str:
    return text.strip("\"'`<> \n")


def _use_tree(statement: str) -> Iterator[Import]:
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
