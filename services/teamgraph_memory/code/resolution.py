"""Resolves a file's imports and calls to definitions.

A call is confirmed when scopes, imports and stated types lead to its target. Failing that, it is a guess when just one
definition could be meant. Anything else, a library's function included, stays unresolved.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import NamedTuple

from teamgraph_contracts.parsed import EVERYTHING, SELF, UNKNOWN, CallSite, Import
from teamgraph_memory.code.modules import find_module, in_package, submodule
from teamgraph_memory.code.outlines import Outline
from teamgraph_memory.code.view import CodeView, Entity
from teamgraph_memory.index.roles import is_test

_JAVASCRIPT_FAMILY = frozenset({"javascript", "typescript"})
_C_FAMILY = frozenset({"c", "cpp"})
_IMPLICIT_SELF = frozenset({"java", "csharp", "cpp", "ruby"})
"""Where a bare name may mean a member of the enclosing class."""
_ONE_NAMESPACE = _C_FAMILY | {"ruby", "php"}
"""Where a definition can be used from any file without an import."""
_OPEN_IMPORTS = _C_FAMILY | {"csharp", "ruby", "php"}
"""Where importing a module brings in all of its names."""
_PACKAGED = frozenset({"java", "csharp", "php", "go"})
"""Where an import names a package of many files, and a file sees the rest of its own package."""
_SPLIT_TYPES = frozenset({"go", "rust", "cpp", "csharp", "ruby"})
"""Where a type's methods may be defined in other files than the type."""
_TWO_WORDS = re.compile(r"[a-z][A-Z]|[a-z]_[a-z]")


@dataclass(frozen=True)
class Module:
    files: tuple[Outline, ...]
    """Empty for a library."""


Target = Entity | Module | None
_LIBRARY = Module(())


class Callee(NamedTuple):
    target: Entity
    guess: bool


class Resolver:
    """Caches its results, so it is valid for one state of the view."""

    def __init__(self, view: CodeView) -> None:
        self._view = view
        self._module = cache(lambda file, name: Module(tuple(find_module(view, file, name))))
        self._lookup = cache(view.lookup)
        self._symbols = cache(view.symbols)
        self._methods = cache(_methods_named)
        self._bindings = cache(self._read_bindings)
        self._implicit_scopes = cache(self._read_implicit_scopes)
        self._memo: dict[tuple[object, ...], Target] = {}
        self.imported = cache(self._read_imported)
        """The files that a file's imports name."""

    def callee(self, file: Outline, call: CallSite) -> Callee | None:
        if not call.receiver:
            return _confirmed(self._resolve_name(file, call.caller, call.name), file)
        receiver = self._resolve_receiver(file, call)
        found = self._member(receiver, call.name) if receiver else None
        if not found and isinstance(receiver, Entity) and call.name == "new" and file.language == "ruby":
            found = receiver
        if not receiver and file.language == "cpp" and call.receiver.split(".")[0] not in (UNKNOWN, "std"):
            # C++ namespaces are not part of qualified names.
            found = self._global(file, call.name) or self._global(file, f"{_last_name(call.receiver)}.{call.name}")
        if found or isinstance(receiver, Module):
            return _confirmed(found, file)
        return self._guess(file, call) if receiver or not _last_name(call.receiver)[:1].isupper() else None

    def bases(self, entity: Entity) -> list[Entity]:
        scope = entity.symbol.rpartition(".")[0]
        found = (
            self._resolve_dotted(entity.file, scope, base) for base in entity.file.definitions[entity.symbol].bases
        )
        return [base for base in found if isinstance(base, Entity) and base != entity]

    def owner(self, entity: Entity) -> Entity | None:
        """Return the type that a definition is a member of."""
        scope = entity.symbol.rpartition(".")[0]
        found = next(self._enclosing_types(entity.file, scope), None)
        return found if found and _last_name(found.symbol) == _last_name(scope) else None

    def method(self, receiver: Entity, name: str) -> Entity | None:
        """Return a type's own or inherited method of that name."""
        found = self._member(receiver, name)
        return found if isinstance(found, Entity) else None

    def _resolve_receiver(self, file: Outline, call: CallSite) -> Target:
        if call.receiver == SELF:
            return next(self._enclosing_types(file, call.caller), None)
        return None if call.receiver == UNKNOWN else self._resolve_dotted(file, call.caller, call.receiver)

    def _enclosing_types(self, file: Outline, scope: str) -> Iterator[Entity]:
        for outer in _scopes(scope):
            if outer in file.definitions:
                if file.definitions[outer].label == "Class":
                    yield Entity(file, outer)
            elif isinstance(elsewhere := self._top_level(file, _last_name(outer)), Entity):
                yield elsewhere

    def _resolve_dotted(self, file: Outline, scope: str, name: str) -> Target:
        head, *rest = name.split(".")
        target = self._resolve_name(file, scope, head)
        for part in rest:
            target = self._member(target, part) if target else None
        if not target and rest:
            # Written out in full: `shop.pricing.Cart`, `crate::pricing`.
            module = self._module(file, name.rpartition(".")[0])
            target = self._member(module, rest[-1]) if module.files else None
        return target

    def _resolve_name(self, file: Outline, scope: str, name: str) -> Target:
        for outer in _scopes(scope):
            in_function = outer in file.definitions and file.definitions[outer].label == "Function"
            if in_function and f"{outer}.{name}" in file.definitions:
                return Entity(file, f"{outer}.{name}")
        if file.language in _IMPLICIT_SELF:
            for receiver in self._enclosing_types(file, scope):
                if found := receiver if _last_name(receiver.symbol) == name else self._member(receiver, name):
                    return found
        return self._top_level(file, name)

    def _top_level(self, file: Outline, name: str) -> Target:
        def find() -> Target:
            scopes = (self._member(place, name) for place in self._implicit_scopes(file))
            return self._exported(file, name) or _first(scopes) or self._global(file, name)

        return self._memoized(("top", file, name), find)

    def _exported(self, file: Outline, name: str) -> Target:
        """Resolve a name by a file's own definitions and imports, which is also what its importers get."""
        if name in file.definitions:
            return Entity(file, name)

        def find() -> Target:
            if binding := self._bindings(file).get(name):
                return self._resolve_import(file, binding) or _LIBRARY
            opened = (each for each in file.imports if each.member == EVERYTHING and file.language not in _PACKAGED)
            return _first(self._member(self._import_source(file, each.module), name) for each in opened)

        return self._memoized(("export", file, name), find)

    def _resolve_import(self, file: Outline, binding: Import) -> Target:
        if not binding.module:
            return self._view.entity(file.path, binding.member)
        if binding.member:
            found = self._member(self._import_source(file, binding.module), binding.member)
            if not found and file.language == "python":
                # A package need not have an __init__.py.
                return self._module(file, f"{binding.module.removesuffix('.')}.{binding.member}")
            return found
        root_only = file.language == "python" and not binding.alias
        return self._module(file, binding.module.partition(".")[0] if root_only else binding.module)

    def _import_source(self, file: Outline, name: str) -> Entity | Module:
        """Return what an import takes members from: a module or, as in a static import, a class."""
        module = self._module(file, name)
        parent, _, last = name.rpartition(".")
        if module.files or not parent or file.language in _JAVASCRIPT_FAMILY:
            return module
        return self._member(self._module(file, parent), last) or module

    def _member(self, receiver: Entity | Module, name: str) -> Target:
        if isinstance(receiver, Entity):
            return self._memoized(("member", receiver, name), lambda: self._class_member(receiver, name))
        if len(receiver.files) != 1 or receiver.files[0].language in _PACKAGED:
            return self._memoized(("member", receiver, name), lambda: _defined_in(receiver.files, name))
        file = receiver.files[0]
        found = self._exported(file, name)
        if found in (None, _LIBRARY) and (child := submodule(self._view, file, name)):
            return Module(tuple(child))
        if not found and file.language in _JAVASCRIPT_FAMILY and name != "default":
            default = self._exported(file, "default")
            return self._member(default, name) if isinstance(default, Entity) else None
        return found

    def _class_member(self, receiver: Entity, name: str) -> Target:
        qualified, file = f"{receiver.symbol}.{name}", receiver.file
        if qualified in file.definitions:
            return Entity(file, qualified)
        if file.language in _SPLIT_TYPES:
            parts = [
                each
                for each in self._symbols(qualified)
                if each.symbol == qualified and _same_language_family(each.file, file)
            ]
            beside = [each for each in parts if each.file.folder == file.folder]
            if found := beside or (parts if file.language != "go" else []):
                return found[0]
        return _first(self._member(base, name) for base in self.bases(receiver))

    def _global(self, file: Outline, name: str) -> Entity | None:
        if file.language not in _ONE_NAMESPACE:
            return None
        found = [each for each in self._symbols(name) if each.symbol == name and _may_use(file, each.file)]
        if len(found) > 1 and file.language in _C_FAMILY:
            # An included header stands for the source file of its name.
            headers = {_file_stem(header) for header in self.imported(file)}
            found = [each for each in found if _file_stem(each.file) in headers]
        reopened = file.language == "ruby" and name[:1].isupper()
        return found[0] if len(found) == 1 or (found and reopened) else None

    def _guess(self, file: Outline, call: CallSite) -> Callee | None:
        def first_two(files: Iterable[Outline]) -> list[Entity]:
            usable = (each for other in files if _may_use(file, other) for each in self._methods(other, call.name))
            return list(islice((each for each in usable if each != Entity(file, call.caller)), 2))

        near = (other for other in (file, *self.imported(file)) if self._view.has(other, ("defines", call.name)))
        likely = first_two(near)
        # A short name such as `get` is as likely a library's, so it needs the support of an import.
        if not likely and _TWO_WORDS.search(call.name):
            likely = first_two(self._lookup(("defines", call.name)))
        return Callee(likely[0], guess=True) if len(likely) == 1 else None

    def _read_bindings(self, file: Outline) -> dict[str, Import]:
        bindings = {}
        for each in file.imports:
            name = each.alias or each.member
            if not name and file.language == "python":
                name = each.module.partition(".")[0]
            elif not name and file.language == "go":
                name = next((other.package for other in self._module(file, each.module).files), _basename(each.module))
            bindings[name] = each
        return bindings

    def _read_implicit_scopes(self, file: Outline) -> list[Entity | Module]:
        """Return the scopes whose names a file uses without listing them: its package, and whole-namespace imports."""
        scopes: list[Entity | Module] = []
        if file.language == "go":
            peers = self._lookup(("folder", file.folder))
            scopes.append(Module(tuple(peer for peer in peers if peer.package == file.package)))
        elif file.language in _PACKAGED and file.package:
            packages = _scopes(file.package) if file.language == "csharp" else [file.package]
            scopes += (Module(tuple(in_package(self._view, file, package))) for package in packages)
        elif file.language in _PACKAGED:
            scopes.append(
                Module(
                    tuple(peer for peer in self._lookup(("folder", file.folder)) if _same_language_family(peer, file))
                )
            )
        for each in file.imports:
            whole = not each.member and not each.alias and file.language in _OPEN_IMPORTS
            if whole or each.alias == "." or (each.member == EVERYTHING and file.language in _PACKAGED):
                scopes.append(self._import_source(file, each.module))
        return scopes

    def _read_imported(self, file: Outline) -> set[Outline]:
        found: set[Outline] = set()
        for each in file.imports:
            module = self._module(file, each.module).files if each.module else ()
            # Importing a namespace makes a file depend only on the parts that it goes on to use.
            if file.language not in _PACKAGED or file.language == "go" or each.module.startswith("./"):
                found.update(module)
            member = self._resolve_import(file, each) if each.member not in ("", EVERYTHING) else None
            if member:
                found.update([member.file] if isinstance(member, Entity) else member.files)
        return found - {file}

    def _memoized(self, key: tuple[object, ...], find: Callable[[], Target]) -> Target:
        """Cache a lookup. None is stored while it runs, which ends a cycle of imports or base classes."""
        if key not in self._memo:
            self._memo[key] = None
            try:
                self._memo[key] = find()
            except RecursionError:
                return None
        return self._memo[key]


def _confirmed(target: Target, file: Outline) -> Callee | None:
    if isinstance(target, Module) and len(target.files) == 1 and file.language in _JAVASCRIPT_FAMILY:
        target = _default_export(target.files[0])
    return Callee(target, guess=False) if isinstance(target, Entity) else None


def _default_export(file: Outline) -> Entity | None:
    names = [each.member for each in file.imports if each.alias == "default" and not each.module]
    return next((Entity(file, name) for name in (*names, "exports") if name in file.definitions), None)


def _defined_in(files: Iterable[Outline], name: str) -> Entity | None:
    return next((Entity(file, name) for file in files if name in file.definitions), None)


def _first(targets: Iterable[Target]) -> Target:
    return next(filter(None, targets), None)


def _scopes(qualified: str) -> Iterator[str]:
    """Yield a name and its enclosing scopes, innermost first."""
    while qualified:
        yield qualified
        qualified = qualified.rpartition(".")[0]


def _last_name(dotted: str) -> str:
    return dotted.rpartition(".")[2]


def _basename(path: str) -> str:
    return path.rpartition("/")[2]


def _file_stem(file: Outline) -> str:
    return _basename(file.path).partition(".")[0]


def _same_language_family(one: Outline, other: Outline) -> bool:
    languages = {one.language, other.language}
    return len(languages) == 1 or languages in (_JAVASCRIPT_FAMILY, _C_FAMILY)


def _may_use(file: Outline, other: Outline) -> bool:
    # Code outside the tests does not call into them.
    return _same_language_family(file, other) and (is_test(file.path) or not is_test(other.path))


def _methods_named(file: Outline, name: str) -> list[Entity]:
    ending = f".{name}"
    return [
        each
        for qualified in file.definitions
        if qualified.endswith(ending) and _is_method(each := Entity(file, qualified))
    ]


def _is_method(entity: Entity) -> bool:
    owner = entity.file.definitions.get(entity.symbol.rpartition(".")[0])
    return entity.label == "Function" and (owner is None or owner.label == "Class")
