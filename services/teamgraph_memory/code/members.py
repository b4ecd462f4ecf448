"""The members of a file or type, and the other names by which a method is called."""

from collections.abc import Iterator

from teamgraph_memory.code.resolution import Resolver
from teamgraph_memory.code.view import CodeView, Entity

_CONSTRUCTORS = frozenset({"__init__", "__construct", "constructor", "initialize"})


def with_members(view: CodeView, entity: Entity) -> list[Entity]:
    inside = f"{entity.symbol}." if entity.symbol else ""
    own = (Entity(entity.file, name) for name in entity.file.definitions if name.startswith(inside))
    return [entity, *own, *members_elsewhere(view, entity)]


def members_elsewhere(view: CodeView, entity: Entity) -> list[Entity]:
    """Return a type's methods from other files, which Go, Rust and C++ allow."""
    if entity.label != "Class":
        return []
    resolver, name = Resolver(view), entity.symbol.rpartition(".")[2]
    found = (Entity(file, each) for file in view.lookup(("extends", name)) for each in file.definitions)
    return [each for each in found if resolver.owner(each) == entity]


def call_aliases(resolver: Resolver, method: Entity) -> Iterator[tuple[Entity, bool]]:
    """Yield what a call may name when it runs this method, and whether that is a guess.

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
