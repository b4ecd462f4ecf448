"""A project's code as one checkout sees it: the tracked branch under that checkout's overlay."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from teamgraph_core.paths import selected
from teamgraph_memory.code.outlines import Outline, Place

Key = tuple[Literal["suffix", "folder", "package", "defines", "extends"], str]


class Entity(NamedTuple):
    """A file, or with a qualified name one of its symbols."""

    file: Outline
    symbol: str = ""

    @property
    def id(self) -> str:
        return self.file.place.symbol_id(self.symbol) if self.symbol else self.file.place.file_id

    @property
    def label(self) -> str:
        return self.file.definitions[self.symbol].label if self.symbol else "File"

    @property
    def digest(self) -> str:
        return self.file.definitions[self.symbol].digest if self.symbol else self.file.digest

    @property
    def reference(self) -> str:
        """The name that people and citations use: `src/cart.py` or `src/cart.py#Cart.total`."""
        return f"{self.file.path}#{self.symbol}" if self.symbol else self.file.path


class Layer:
    """The files of the tracked branch or of one overlay, and the ways to look them up."""

    def __init__(self) -> None:
        self.files: dict[str, Outline] = {}
        self._paths: defaultdict[Key, set[str]] = defaultdict(set)

    def put(self, file: Outline) -> None:
        self.remove(file.path)
        self.files[file.path] = file
        for key in _keys(file):
            self._paths[key].add(file.path)

    def remove(self, path: str) -> None:
        if file := self.files.pop(path, None):
            for key in _keys(file):
                self._paths[key].remove(path)
                if not self._paths[key]:
                    del self._paths[key]

    def paths(self, key: Key) -> set[str]:
        return self._paths.get(key, set())


@dataclass(frozen=True)
class CodeView:
    project: str
    tracked: Layer
    overlay: Layer
    places: Mapping[str, Place] = field(default_factory=dict)
    """By File node id, the files of every checkout."""
    read_paths: Sequence[str] | None = None
    """Globs outside which files are hidden."""

    def file(self, path: str) -> Outline | None:
        found = self.overlay.files.get(path) or self.tracked.files.get(path)
        return found if found and found.hash and self.may_read(path) else None

    def has_file(self, path: str) -> bool:
        return self.file(path) is not None

    def may_read(self, path: str) -> bool:
        return self.read_paths is None or selected(path, self.read_paths)

    def path_of(self, file_id: str) -> str | None:
        """Return the path of any checkout's File node, if this view has a file there."""
        place = self.places.get(file_id)
        return place.path if place and self.file(place.path) else None

    def shows(self, place: Place | None) -> bool:
        """Return whether a checkout's version of a file is the one in this view."""
        file = self.file(place.path) if place else None
        return file is not None and file.place == place

    def is_redundant(self, path: str) -> bool:
        """Return whether the overlay has an entry for a path that does not differ from the tracked branch."""
        own, tracked = self.overlay.files.get(path), self.tracked.files.get(path)
        return own is not None and own.hash == (tracked.hash if tracked else "")

    def within(self, read_paths: Sequence[str]) -> "CodeView":
        return self if list(read_paths) == ["**"] else replace(self, read_paths=read_paths)

    def files(self) -> Iterator[Outline]:
        return filter(None, map(self.file, self.tracked.files.keys() | self.overlay.files.keys()))

    def lookup(self, key: Key) -> list[Outline]:
        """Return the files that have a path suffix, folder, package, definition or extended type, in path order."""
        paths = self.tracked.paths(key).difference(self.overlay.files) | self.overlay.paths(key)
        return [file for path in sorted(paths) if (file := self.file(path))]

    def has(self, file: Outline, key: Key) -> bool:
        """Return whether `lookup` would list one of this view's files."""
        return file.path in (self.overlay if file.place.checkout else self.tracked).paths(key)

    def with_path_suffix(self, path: str) -> list[Outline]:
        """Return the files whose path is this one, or ends in it after a slash."""
        return [file for file in self.lookup(("suffix", _path_suffix(path))) if f"/{file.path}".endswith(f"/{path}")]

    def symbols(self, name: str) -> list[Entity]:
        """Return the symbols whose qualified name is this one, or ends in it after a dot."""
        suffix = f".{name}"
        return [
            Entity(file, qualified)
            for file in self.lookup(("defines", name.rpartition(".")[2]))
            for qualified in file.definitions
            if qualified == name or qualified.endswith(suffix)
        ]

    def entity(self, path: str, symbol: str = "") -> Entity | None:
        file = self.file(path)
        return Entity(file, symbol) if file and (not symbol or symbol in file.definitions) else None

    def stable_id(self, entity: Entity) -> str:
        """Return the id for edges from outside the code graph: the tracked branch's, once it has one."""
        tracked = self.tracked.files.get(entity.file.path)
        return (
            Entity(tracked, entity.symbol) if tracked and entity.symbol in (*tracked.definitions, "") else entity
        ).id

    def file_id(self, path: str) -> str | None:
        """Return the File node to link a repository-relative path to, if that file is indexed."""
        file = self.tracked.files.get(path) or self.file(path)
        return file.place.file_id if file else None


def _keys(file: Outline) -> set[Key]:
    keys: set[Key] = {
        ("suffix", _path_suffix(file.path)),
        ("suffix", file.path.rpartition("/")[2]),
        ("folder", file.folder),
    }
    keys.update(("defines", qualified.rpartition(".")[2]) for qualified in file.definitions)
    owners = {qualified.rpartition(".")[0] for qualified in file.definitions}
    keys.update(("extends", owner.rpartition(".")[2]) for owner in owners.difference(file.definitions, [""]))
    if file.package:
        keys.add(("package", file.package))
    return keys


def _path_suffix(path: str) -> str:
    """Return a file's name with its folder, because thousands of files may be called `index.ts`."""
    return "/".join(path.split("/")[-2:])
