"""The files and symbols that people mean by what they write."""

import posixpath
import re
from functools import lru_cache

from teamgraph_core.mentions import code_mentions, without_location
from teamgraph_memory.code.outlines import stem
from teamgraph_memory.code.view import CodeView, Source

_TEST_PATH = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|__mocks__|testdata)/|(?:^|/)(?:test_|conftest)[^/]*$"
    r"|(?:[._](?:test|spec)|Tests?)\.\w+$"
)
_FILE_AND_SYMBOL = re.compile(r"(.*?\.\w+)(?:#|::?)([^\W\d].*)")
_SYMBOL_SEPARATOR = re.compile(r"::|#|->|\\")


@lru_cache(maxsize=20_000)
def is_test(path: str) -> bool:
    return bool(_TEST_PATH.search(path))


def named_in(view: CodeView, text: str) -> list[Source]:
    """The files and symbols that a text names beyond doubt."""
    found = (meant_by(view, mention) for mention in code_mentions(text))
    return list(dict.fromkeys(filter(None, found)))


def meant_by(view: CodeView, name: str, folder: str = "") -> Source | None:
    """The one thing that a name can mean, tests aside. A path may be relative to `folder`."""
    if folder and (beside := view.source(posixpath.normpath(f"{folder}/{name}"))):
        return beside
    found = candidates(view, name)
    if len(found) > 1:
        found = [source for source in found if not is_test(source.file.path) and source.label != "Concept"]
    if len(found) > 1:
        # A constructor has the name of its class.
        found = [source for source in found if not source.symbol.endswith(f"{name}.{name}")]
    return found[0] if len(found) == 1 else None


def candidates(view: CodeView, name: str) -> list[Source]:
    """All that `src/cart.py`, `cart.py`, `Cart.total`, `shop.cart.Cart` or `cart.py#total` may mean."""
    name = name.strip().strip("`").removesuffix("()")
    if files := _files(view, name) or _files(view, without_location(name)):
        return files
    if both := _FILE_AND_SYMBOL.fullmatch(name):
        paths = {source.file.path for source in _files(view, both[1])}
        if paths:
            return [source for source in _symbols(view, both[2]) if source.file.path in paths]
    return _symbols(view, name)


def _files(view: CodeView, name: str) -> list[Source]:
    path = name.replace("\\", "/").removeprefix("./")
    if exact := view.source(path):
        return [exact]
    if path.startswith("/") or path[1:3] == ":/":
        # An absolute path, from a machine whose checkout lies we do not know where.
        tails = (view.source(path[slash.end() :]) for slash in re.finditer("/", path))
        return list(filter(None, tails))[:1]
    return [Source(file) for file in view.ending(path)] if "." in path else []


def _symbols(view: CodeView, name: str) -> list[Source]:
    parts = _SYMBOL_SEPARATOR.sub(".", name).split(".")
    for start in range(len(parts)):
        found = view.symbols(".".join(parts[start:]))
        if start:
            # What comes before the symbol's own name must be its module or package.
            found = [source for source in found if parts[start - 1] in _module_names(source)]
        if found:
            return found
    return []


def _module_names(source: Source) -> set[str]:
    return {stem(source.file.path), *source.file.folder.split("/"), *source.file.package.split(".")}
