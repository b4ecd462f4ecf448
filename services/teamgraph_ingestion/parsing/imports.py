"""Reads the modules and members that import statements name."""

import re
from collections.abc import Mapping

from teamgraph_contracts.parsed import Import
from teamgraph_runtime.use_trees import read_use_tree

DEFAULT_EXPORT = "default"

_LAST_STRING = re.compile(r"""['"]([^'"\n]+)['"]\W*$""")


def read_imports(found: Mapping[str, str]) -> list[Import]:
    """Return the imports in one match of a query, given the text of its captures."""
    if "use" in found:
        return list(read_use_tree(found["use"]))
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
