"""The entries of an `import` check, each of which may be the name of a package or a glob of paths."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from teamgraph_checks.syntax.import_statements import with_slashes
from teamgraph_checks.syntax.import_targets import Target
from teamgraph_checks.syntax.languages import languages_with
from teamgraph_checks.syntax.manifests import ancestors
from teamgraph_core.paths import expand_braces, matches

_WILDCARD_WORD = re.compile(r"\w*(?:[*?]|\[[^\]]*\])\w*")
_IMPLIED_NAMES = ("index", "__init__", "mod", "lib", "d")
"""An import leaves these out of a file's name."""


@dataclass(frozen=True)
class ModuleGlob:
    entry: str
    """As the check gives it."""
    glob: str
    """One of the entry's alternatives."""

    @property
    def is_exception(self) -> bool:
        return self.entry.startswith("!")

    @property
    def is_one_package(self) -> bool:
        return "*" not in self.glob.removesuffix("/**")

    @cached_property
    def folders(self) -> list[str]:
        """Return the path that the glob starts with, without a file's extension, and the folders above that."""
        literal = takewhile(lambda part: "*" not in part and "?" not in part, self._stem.split("/"))
        return ancestors("/".join(part for part in literal if part not in ("", ".")))

    @cached_property
    def words(self) -> list[str]:
        """Return words of which an import of it has one. Code spells the crate `serde-json` with an underscore."""
        return [] if self.is_exception else [telling_word(each) for each in (self._stem, self._stem.replace("-", "_"))]

    def matches(self, target: Target, paths: Sequence[str], is_dotted: bool) -> bool:
        """Return whether it selects a module, or one above it, by its name or by one of its paths."""
        # A lone wildcard name selects paths at any depth, which suits `*.css` and not the packages `lodash*`.
        if any(matches(path, self.glob if self.glob.startswith("*") else f"/{self.glob}") for path in paths):
            return True
        if self.glob.startswith(("*", "./", "/")) or (is_dotted and "/" in self.glob):
            return False
        name = with_slashes(self.glob).replace("-", "_") if is_dotted else self.glob
        # The file `a/redis/client.py` does not make `a/redis` the package `redis`, but it makes it `a.redis`.
        names = [*target.names, *(target.partial_names if "/" in name else ())]
        return any(matches(each, f"/{name}") for each in names)

    @cached_property
    def _stem(self) -> str:
        stem, extension = posixpath.splitext(self.glob)
        is_path = "/" in self.glob or self.glob.startswith("*") or extension == ".py"
        return stem if is_path and languages_with([extension]) else self.glob


def telling_word(glob: str) -> str:
    """Return the last whole word that an import of what a glob selects must hold, or else the empty one."""
    words = re.findall(r"\w+", _WILDCARD_WORD.sub(" ", glob))
    return next((word for word in reversed(words) if word not in _IMPLIED_NAMES), "")


def module_globs(entries: Sequence[str]) -> list[ModuleGlob]:
    return [
        ModuleGlob(entry, glob.removeprefix("node:").removesuffix("/"))
        for entry in entries
        for glob in expand_braces(entry.removeprefix("!"))
    ]
