"""Resolves the names that people write to files and symbols."""

import posixpath
import re

from teamgraph_core.mentions import code_mentions, without_location
from teamgraph_memory.code.outlines import stem
from teamgraph_memory.code.view import CodeView, Entity
from teamgraph_memory.index.roles import is_test

_FILE_AND_SYMBOL = re.compile(r"(.*?\.\w+)(?:#|::?)([^\W\d].*)")
_SYMBOL_SEPARATOR = re.compile(r"::|#|->|\\")


def resolve_mentions(view: CodeView, text: str) -> list[Entity]:
    """Return the files and symbols that a text names unambiguously."""
    found = (resolve_name(view, mention) for mention in code_mentions(text))
    return list(dict.fromkeys(filter(None, found)))


def resolve_name(view: CodeView, name: str, folder: str = "") -> Entity | None:
    """Return the one entity that a name can mean, preferring any to tests. A path may be relative to `folder`."""
    if folder and (beside := view.entity(posixpath.normpath(f"{folder}/{name}"))):
        return beside
    found = candidates(view, name)
    if len(found) > 1:
        found = [entity for entity in found if not is_test(entity.file.path) and entity.label != "Concept"]
    if len(found) > 1:
        # A constructor has the name of its class.
        found = [entity for entity in found if not entity.symbol.endswith(f"{name}.{name}")]
    return found[0] if len(found) == 1 else None


def candidates(view: CodeView, name: str) -> list[Entity]:
    """Return all that `src/cart.py`, `cart.py`, `Cart.total`, `shop.cart.Cart` or `cart.py#total` may mean."""
    name = name.strip().strip("`").removesuffix("()")
    if files := _files(view, name) or _files(view, without_location(name)):
        return files
    if both := _FILE_AND_SYMBOL.fullmatch(name):
        paths = {entity.file.path for entity in _files(view, both[1])}
        if paths:
            return [entity for entity in _symbols(view, both[2]) if entity.file.path in paths]
    return _symbols(view, name)


def _files(view: CodeView, name: str) -> list[Entity]:
    path = name.replace("\\", "/").removeprefix("./")
    if exact := view.entity(path):
        return [exact]
    if path.startswith("/") or path[1:3] == ":/":
        # An absolute path, from a machine where the checkout's root is unknown.
        tails = (view.entity(path[slash.end() :]) for slash in re.finditer("/", path))
        return list(filter(None, tails))[:1]
    return [Entity(file) for file in view.with_path_suffix(path)] if "." in path else []


def _symbols(view: CodeView, name: str) -> list[Entity]:
    parts = _SYMBOL_SEPARATOR.sub(".", name).split(".")
    for start in range(len(parts)):
        found = view.symbols(".".join(parts[start:]))
        if start:
            # What comes before the symbol's own name must be its module or package.
            found = [entity for entity in found if parts[start - 1] in _module_names(entity)]
        if found:
            return found
    return []


def _module_names(entity: Entity) -> set[str]:
    return {stem(entity.file.path), *entity.file.folder.split("/"), *entity.file.package.split(".")}
