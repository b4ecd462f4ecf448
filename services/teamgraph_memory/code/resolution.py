"""What a file's imports and calls refer to.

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
from teamgraph_memory.code.naming import is_test
from teamgraph_memory.code.outlines import Outline
from teamgraph_memory.code.view import CodeView, Source

_SCRIPTS = frozenset({"javascript", "typescript"})
_NATIVE = frozenset({"c", "cpp"})
_IMPLICIT_SELF = frozenset({"java", "csharp", "cpp", "ruby"})
"""Where a bare name may mean a member of the enclosing class."""
_ONE_NAMESPACE = _NATIVE | {"ruby", "php"}
"""Where a definition can be used from any file without an import."""
_OPEN_IMPORTS = _NATIVE | {"csharp", "ruby", "php"}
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


Meaning = Source | Module | None
_LIBRARY = Module(())


class Callee(NamedTuple):
    target: Source
    guess: bool


class Resolver:
    """It remembers what it found, so it serves one state of the view."""

    def __init__(self, view: CodeView) -> None:
        self._view = view
        self._module = cache(lambda file, name: Module(tuple(find_module(view, file, name))))
        self._having = cache(view.having)
        self._symbols = cache(view.symbols)
        self._methods = cache(_methods_called)
        self._bindings = cache(self._read_bindings)
        self._surroundings = cache(self._read_surroundings)
        self._known: dict[tuple[object, ...], Meaning] = {}
        self.imported = cache(self._read_imported)
        """The files that a file's imports name."""

    def callee(self, file: Outline, call: CallSite) -> Callee | None:
        if not call.receiver:
            meaning = self._name(file, call.caller, call.name)
            return _confirmed(meaning, file)
        holder = self._holder(file, call)
        found = self._member(holder, call.name) if holder else None
        if not found and isinstance(holder, Source) and call.name == "new" and file.language == "ruby":
            found = holder
        if not holder and file.language == "cpp" and call.receiver.split(".")[0] not in (UNKNOWN, "std"):
            # C++ namespaces are not part of qualified names.
            found = self._global(file, call.name) or self._global(file, f"{_last(call.receiver)}.{call.name}")
        if found or isinstance(holder, Module):
            return _confirmed(found, file)
        return self._guess(file, call) if holder or not _last(call.receiver)[:1].isupper() else None

    def bases(self, source: Source) -> list[Source]:
        scope = source.symbol.rpartition(".")[0]
        found = (self._dotted(source.file, scope, base) for base in source.file.definitions[source.symbol].bases)
        return [base for base in found if isinstance(base, Source) and base != source]

    def owner(self, source: Source) -> Source | None:
        """The type that a definition is a member of."""
        scope = source.symbol.rpartition(".")[0]
        found = next(self._enclosing_types(source.file, scope), None)
        return found if found and _last(found.symbol) == _last(scope) else None

    def method(self, holder: Source, name: str) -> Source | None:
        """A type's own, or one that it inherits."""
        found = self._member(holder, name)
        return found if isinstance(found, Source) else None

    def _holder(self, file: Outline, call: CallSite) -> Meaning:
        if call.receiver == SELF:
            return next(self._enclosing_types(file, call.caller), None)
        return None if call.receiver == UNKNOWN else self._dotted(file, call.caller, call.receiver)

    def _enclosing_types(self, file: Outline, scope: str) -> Iterator[Source]:
        for outer in _scopes(scope):
            if outer in file.definitions:
                if file.definitions[outer].label == "Class":
                    yield Source(file, outer)
            elif isinstance(elsewhere := self._top_level(file, _last(outer)), Source):
                yield elsewhere

    def _dotted(self, file: Outline, scope: str, name: str) -> Meaning:
        head, *rest = name.split(".")
        meaning = self._name(file, scope, head)
        for part in rest:
            meaning = meaning and self._member(meaning, part)
        if not meaning and rest:
            # Written out in full: `shop.pricing.Cart`, `crate::pricing`.
            module = self._module(file, name.rpartition(".")[0])
            meaning = self._member(module, rest[-1]) if module.files else None
        return meaning

    def _name(self, file: Outline, scope: str, name: str) -> Meaning:
        for outer in _scopes(scope):
            in_function = outer in file.definitions and file.definitions[outer].label == "Function"
            if in_function and f"{outer}.{name}" in file.definitions:
                return Source(file, f"{outer}.{name}")
        if file.language in _IMPLICIT_SELF:
            for holder in self._enclosing_types(file, scope):
                if found := holder if _last(holder.symbol) == name else self._member(holder, name):
                    return found
        return self._top_level(file, name)

    def _top_level(self, file: Outline, name: str) -> Meaning:
        def find() -> Meaning:
            around = (self._member(place, name) for place in self._surroundings(file))
            return self._exported(file, name) or _first(around) or self._global(file, name)

        return self._once(("top", file, name), find)

    def _exported(self, file: Outline, name: str) -> Meaning:
        """What a name means in a file by its own definitions and imports, which is also what importers get."""
        if name in file.definitions:
            return Source(file, name)

        def find() -> Meaning:
            if binding := self._bindings(file).get(name):
                return self._bound(file, binding) or _LIBRARY
            opened = (each for each in file.imports if each.member == EVERYTHING and file.language not in _PACKAGED)
            return _first(self._member(self._whole(file, each.module), name) for each in opened)

        return self._once(("export", file, name), find)

    def _bound(self, file: Outline, binding: Import) -> Meaning:
        if not binding.module:
            return self._view.source(file.path, binding.member)
        if binding.member:
            found = self._member(self._whole(file, binding.module), binding.member)
            if not found and file.language == "python":
                # A package need not have an __init__.py.
                return self._module(file, f"{binding.module.removesuffix('.')}.{binding.member}")
            return found
        root_only = file.language == "python" and not binding.alias
        return self._module(file, binding.module.partition(".")[0] if root_only else binding.module)

    def _whole(self, file: Outline, name: str) -> Source | Module:
        """What an import takes members from: a module or, as in a static import, a class."""
        module = self._module(file, name)
        parent, _, last = name.rpartition(".")
        if module.files or not parent or file.language in _SCRIPTS:
            return module
        return self._member(self._module(file, parent), last) or module

    def _member(self, holder: Source | Module, name: str) -> Meaning:
        if isinstance(holder, Source):
            return self._once(("member", holder, name), lambda: self._class_member(holder, name))
        if len(holder.files) != 1 or holder.files[0].language in _PACKAGED:
            return self._once(("member", holder, name), lambda: _defined_in(holder.files, name))
        file = holder.files[0]
        found = self._exported(file, name)
        if found in (None, _LIBRARY) and (child := submodule(self._view, file, name)):
            return Module(tuple(child))
        if not found and file.language in _SCRIPTS and name != "default":
            default = self._exported(file, "default")
            return self._member(default, name) if isinstance(default, Source) else None
        return found

    def _class_member(self, holder: Source, name: str) -> Meaning:
        qualified, file = f"{holder.symbol}.{name}", holder.file
        if qualified in file.definitions:
            return Source(file, qualified)
        if file.language in _SPLIT_TYPES:
            parts = [each for each in self._symbols(qualified) if each.symbol == qualified and _akin(each.file, file)]
            beside = [each for each in parts if each.file.folder == file.folder]
            if found := beside or (parts if file.language != "go" else []):
                return found[0]
        return _first(self._member(base, name) for base in self.bases(holder))

    def _global(self, file: Outline, name: str) -> Source | None:
        if file.language not in _ONE_NAMESPACE:
            return None
        found = [each for each in self._symbols(name) if each.symbol == name and _may_use(file, each.file)]
        if len(found) > 1 and file.language in _NATIVE:
            # An included header stands for the source file of its name.
            headers = {_bare_name(header) for header in self.imported(file)}
            found = [each for each in found if _bare_name(each.file) in headers]
        reopened = file.language == "ruby" and name[:1].isupper()
        return found[0] if len(found) == 1 or (found and reopened) else None

    def _guess(self, file: Outline, call: CallSite) -> Callee | None:
        def first_two(files: Iterable[Outline]) -> list[Source]:
            usable = (each for other in files if _may_use(file, other) for each in self._methods(other, call.name))
            return list(islice((each for each in usable if each != Source(file, call.caller)), 2))

        near = (other for other in (file, *self.imported(file)) if self._view.has(other, ("defines", call.name)))
        likely = first_two(near)
        # A short name such as `get` is as likely a library's, so it needs the support of an import.
        if not likely and _TWO_WORDS.search(call.name):
            likely = first_two(self._having(("defines", call.name)))
        return Callee(likely[0], guess=True) if len(likely) == 1 else None

    def _read_bindings(self, file: Outline) -> dict[str, Import]:
        bindings = {}
        for each in file.imports:
            name = each.alias or each.member
            if not name and file.language == "python":
                name = each.module.partition(".")[0]
            elif not name and file.language == "go":
                name = next(
                    (other.package for other in self._module(file, each.module).files), _last_folder(each.module)
                )
            bindings[name] = each
        return bindings

    def _read_surroundings(self, file: Outline) -> list[Source | Module]:
        """Whatever gives the file names without listing them: its package, and imports of a whole namespace."""
        around: list[Source | Module] = []
        if file.language == "go":
            peers = self._having(("folder", file.folder))
            around.append(Module(tuple(peer for peer in peers if peer.package == file.package)))
        elif file.language in _PACKAGED and file.package:
            packages = _scopes(file.package) if file.language == "csharp" else [file.package]
            around += (Module(tuple(in_package(self._view, file, package))) for package in packages)
        elif file.language in _PACKAGED:
            around.append(Module(tuple(peer for peer in self._having(("folder", file.folder)) if _akin(peer, file))))
        for each in file.imports:
            whole = not each.member and not each.alias and file.language in _OPEN_IMPORTS
            if whole or each.alias == "." or (each.member == EVERYTHING and file.language in _PACKAGED):
                around.append(self._whole(file, each.module))
        return around

    def _read_imported(self, file: Outline) -> set[Outline]:
        found: set[Outline] = set()
        for each in file.imports:
            module = self._module(file, each.module).files if each.module else ()
            # Importing a namespace makes a file depend only on the parts that it goes on to use.
            if file.language not in _PACKAGED or file.language == "go" or each.module.startswith("./"):
                found.update(module)
            member = self._bound(file, each) if each.member not in ("", EVERYTHING) else None
            found.update([member.file] if isinstance(member, Source) else member.files if member else ())
        return found - {file}

    def _once(self, key: tuple[object, ...], find: Callable[[], Meaning]) -> Meaning:
        """Remembering the question before its answer ends a cycle of imports or base classes."""
        if key not in self._known:
            self._known[key] = None
            try:
                self._known[key] = find()
            except RecursionError:
                return None
        return self._known[key]


def _confirmed(meaning: Meaning, file: Outline) -> Callee | None:
    if isinstance(meaning, Module) and len(meaning.files) == 1 and file.language in _SCRIPTS:
        meaning = _default_export(meaning.files[0])
    return Callee(meaning, guess=False) if isinstance(meaning, Source) else None


def _default_export(file: Outline) -> Source | None:
    names = [each.member for each in file.imports if each.alias == "default" and not each.module]
    return next((Source(file, name) for name in (*names, "exports") if name in file.definitions), None)


def _defined_in(files: Iterable[Outline], name: str) -> Source | None:
    return next((Source(file, name) for file in files if name in file.definitions), None)


def _first(meanings: Iterable[Meaning]) -> Meaning:
    return next(filter(None, meanings), None)


def _scopes(qualified: str) -> Iterator[str]:
    """From the innermost outwards."""
    while qualified:
        yield qualified
        qualified = qualified.rpartition(".")[0]


def _last(dotted: str) -> str:
    return dotted.rpartition(".")[2]


def _last_folder(path: str) -> str:
    return path.rpartition("/")[2]


def _bare_name(file: Outline) -> str:
    return _last_folder(file.path).partition(".")[0]


def _akin(one: Outline, other: Outline) -> bool:
    languages = {one.language, other.language}
    return len(languages) == 1 or languages in (_SCRIPTS, _NATIVE)


def _may_use(file: Outline, other: Outline) -> bool:
    """Code outside the tests does not call into them."""
    return _akin(file, other) and (is_test(file.path) or not is_test(other.path))


def _methods_called(file: Outline, name: str) -> list[Source]:
    ending = f".{name}"
    return [
        each
        for qualified in file.definitions
        if qualified.endswith(ending) and _is_method(each := Source(file, qualified))
    ]


def _is_method(source: Source) -> bool:
    owner = source.file.definitions.get(source.symbol.rpartition(".")[0])
    return source.label == "Function" and (owner is None or owner.label == "Class")
