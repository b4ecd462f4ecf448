"""Reads the files that give names to a repository's folders: tsconfig.json, package.json, go.mod and their like."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from teamgraph_core.errors import Invalid

_GO_MODULE = re.compile(r'(?m)^\s*module\s+"?([^\s"]+)')
_JSON_STRING = r'("(?:\\.|[^"\\])*")'
_JSON_COMMENT = re.compile(rf"{_JSON_STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_JSON_STRING}|,(?=\s*[\]}}])")
_COMPILER_CONFIGS = ("tsconfig.json", "jsconfig.json")


class Alias(NamedTuple):
    name: str
    """It may hold one `*`, and each path then has what that stands for in place of its own."""
    paths: list[str]


class _Options(NamedTuple):
    base_url: str | None = None
    paths: dict[str, Any] | None = None
    paths_folder: str = ""


def ancestors(folder: str) -> list[str]:
    """Return the folder and each one above it, the nearest first. The repository's root is the empty one."""
    parts = folder.split("/") if folder else []
    return ["/".join(parts[:depth]) for depth in range(len(parts), -1, -1)]


def join(*parts: str) -> str:
    """Return the normal form of the joined path. The repository's root is the empty one."""
    joined = posixpath.normpath(posixpath.join(*parts))
    return "" if joined == "." else joined


class Manifests:
    """Reads each file once. Its methods raise Invalid for a manifest that is malformed."""

    def __init__(self, read_file: Callable[[str], str | None]) -> None:
        self._read = cache(lambda path: None if path.startswith(("../", "/")) else read_file(path))
        self._json = cache(self._load_json)
        self.aliases = cache(self._find_aliases)

    def exists(self, path: str) -> bool:
        return self._read(path) is not None

    def package_name(self, folder: str) -> str:
        return str(self._json(join(folder, "package.json")).get("name") or "")

    def go_module(self, folder: str) -> str:
        declared = _GO_MODULE.search(self._text(join(folder, "go.mod")))
        return declared[1] if declared else ""

    def crate_name(self, folder: str) -> str:
        """Return the name by which code knows the crate in a folder."""
        path = join(folder, "Cargo.toml")
        try:
            manifest = tomllib.loads(self._text(path))
        except tomllib.TOMLDecodeError:
            raise Invalid(f"{path} is not valid TOML") from None
        names = (_table(manifest, table).get("name") for table in ("lib", "package"))
        return str(next(filter(None, names), "")).replace("-", "_")

    def namespaces(self, folder: str) -> Iterator[Alias]:
        """Yield each start of a PHP class's name, with the folders in which Composer looks for the rest."""
        for root in ancestors(folder):
            for section in ("autoload", "autoload-dev"):
                for prefix, folders in _table(self._json(join(root, "composer.json")), section, "psr-4").items():
                    yield Alias(prefix.replace("\\", "/"), [join(root, each) for each in _texts(folders)])

    def aliased(self, module: str, folder: str, endings: Sequence[str]) -> list[str]:
        """Return the paths that a script in the folder means by a name. The most specific alias decides."""
        for name, paths in self.aliases(folder):
            prefix, star, suffix = name.partition("*")
            if not (module.startswith(prefix) and module.endswith(suffix) if star else module == name):
                continue
            stems = [join(path.replace("*", module.removeprefix(prefix).removesuffix(suffix))) for path in paths]
            found = (stem for stem in stems if any(self.exists(stem + ending) for ending in ("", *endings)))
            # An alias for every name takes in the packages too, which are looked for next.
            return stems if prefix else list(found)
        return []

    def _find_aliases(self, folder: str) -> list[Alias]:
        aliases = [*self._compiler_aliases(folder), *self._package_aliases(folder)]
        return sorted(aliases, key=lambda alias: ("*" in alias.name, -alias.name.find("*")))

    def _compiler_aliases(self, folder: str) -> Iterator[Alias]:
        configs = (join(each, name) for each in ancestors(folder) for name in _COMPILER_CONFIGS)
        if not (nearest := next(filter(self.exists, configs), None)):
            return
        # A config may only refer to others beside it, as Vite's does to tsconfig.app.json.
        references = self._json(nearest).get("references")
        listed = (str(_table(each).get("path")) for each in references) if isinstance(references, list) else ()
        referred = (join(posixpath.dirname(nearest), path) for path in listed if path.endswith(".json"))
        for config in (nearest, *referred):
            base_url, paths, paths_folder = self._options(config, ())
            root = paths_folder if base_url is None else base_url
            for name, targets in (paths or {}).items():
                own = (each.replace("${configDir}", f"/{posixpath.dirname(config)}") for each in _texts(targets))
                yield Alias(name, [join(root, each).lstrip("/") for each in own])
            if base_url is not None:
                yield Alias("*", [join(base_url, "*")])

    def _package_aliases(self, folder: str) -> Iterator[Alias]:
        root = next((each for each in ancestors(folder) if self.exists(join(each, "package.json"))), "")
        for name, targets in _table(self._json(join(root, "package.json")), "imports").items():
            yield Alias(name, [join(root, each) for each in _texts(targets) if each.startswith("./")])

    def _options(self, config: str, extending: tuple[str, ...]) -> _Options:
        """Return a config's options, over those of the configs that it extends."""
        folder, options = posixpath.dirname(config), _Options()
        for name in _texts(self._json(config).get("extends")):
            parent = join(folder, name if name.endswith(".json") else f"{name}.json")
            if name.startswith(".") and parent not in extending:
                options = _override(options, self._options(parent, (*extending, config)))
        own = _table(self._json(config), "compilerOptions")
        base_url = join(folder, own["baseUrl"]) if isinstance(own.get("baseUrl"), str) else None
        return _override(options, _Options(base_url, _table(own, "paths") if "paths" in own else None, folder))

    def _text(self, path: str) -> str:
        return (self._read(path) or "").removeprefix("\N{BYTE ORDER MARK}")

    def _load_json(self, path: str) -> dict[str, Any]:
        """Read JSON as TypeScript does, which allows comments, trailing commas and an empty file."""
        text = _TRAILING_COMMA.sub(r"\1", _JSON_COMMENT.sub(r"\1", self._text(path)))
        try:
            return _table(json.loads(text)) if text.strip() else {}
        except (ValueError, RecursionError):
            raise Invalid(f"{path} is not valid JSON") from None


def _override(inherited: _Options, own: _Options) -> _Options:
    with_paths = inherited if own.paths is None else own
    return with_paths._replace(base_url=inherited.base_url if own.base_url is None else own.base_url)


def _table(document: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        document = _table(document).get(key)
    return document if isinstance(document, dict) else {}


def _texts(value: Any) -> list[str]:
    """Return a text, or all the texts in a list or in a table of conditions."""
    if isinstance(value, list | dict):
        return [text for each in (value.values() if isinstance(value, dict) else value) for text in _texts(each)]
    return [value] if isinstance(value, str) else []
