"""What belongs to a type, and the other names by which its methods are called."""

from collections.abc import Iterator

from teamgraph_memory.code.resolution import Resolver
from teamgraph_memory.code.view import CodeView, Source

_CONSTRUCTORS = frozenset({"__init__", "__construct", "constructor", "initialize"})


def with_members(view: CodeView, source: Source) -> list[Source]:
    inside = f"{source.symbol}." if source.symbol else ""
    own = (Source(source.file, name) for name in source.file.definitions if name.startswith(inside))
    return [source, *own, *members_elsewhere(view, source)]


def members_elsewhere(view: CodeView, source: Source) -> list[Source]:
    """Go, Rust and C++ define a type's methods in any file."""
    if source.label != "Class":
        return []
    resolver, name = Resolver(view), source.symbol.rpartition(".")[2]
    found = (Source(file, each) for file in view.having(("adds to", name)) for each in file.definitions)
    return [each for each in found if resolver.owner(each) == source]


def called_through(resolver: Resolver, method: Source) -> Iterator[tuple[Source, bool]]:
    """What a call may name when it runs this method, and whether that is a guess.

    A constructor is called by its class's name. A method may be called as the one that it overrides.
    """
    owner = resolver.owner(method) if method.label == "Function" else None
    if not owner:
        return
    name = method.file.definitions[method.symbol].name
    if name in _CONSTRUCTORS or name == owner.file.definitions[owner.symbol].name:
        yield owner, False
        return
    ancestors = [owner]
    for each in ancestors:
        ancestors += (base for base in resolver.bases(each) if base not in ancestors)
        if each != owner and (overridden := resolver.method(each, name)):
            yield overridden, True
