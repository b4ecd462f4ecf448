"""Works out where an import leads: to which module, and to which paths of the repository.

A check reads single files and lists none, and before a tool runs it can read none. So the name of a module is taken
for a path only on evidence: a manifest, the file itself, or a place where the language keeps its sources.
"""

import posixpath
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from teamgraph_checks.syntax import import_statements
from teamgraph_checks.syntax.manifests import Manifests, ancestors, join

_SOURCE_ROOTS = ("", "src", "lib", "source", "include", "java", "kotlin")
_CRATE_ROOTS = ("lib.rs", "main.rs")
_SOURCE_ALIASES = ("@/", "~/")


@dataclass(frozen=True)
class Importer:
    """The file that imports, and the folders in which to look for what it names."""

    path: str
    manifests: Manifests
    forbidden_folders: tuple[str, ...]
    """The folders that the check names, and those above them."""

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    @property
    def folders(self) -> list[str]:
        return list(dict.fromkeys([*ancestors(self.folder), *self.forbidden_folders]))

    def relative(self, module: str) -> str:
        return join(self.folder, module)


class Target(NamedTuple):
    names: list[str]
    stems: list[str]
    """Paths that may lack the file's extension."""
    partial_names: tuple[str, ...] = ()
    """Names that it has if the package starts there, which is not known."""


class ImportSyntax(NamedTuple):
    read: import_statements.Reader
    resolve: Callable[[str, Importer, "ImportSyntax"], Target]
    endings: tuple[str, ...]
    """What may follow a stem to name a file."""
    keywords: str
    """The words with which an import starts."""
    is_dotted: bool = True
    """Whether `.`, `::` and a backslash separate the parts of a module's name. Otherwise only a slash does."""
    other_names: Callable[[Importer, set[str]], Iterable[str]] | None = None
    """Gives the names under which a manifest lets code import a path that holds one of the words."""

    def files(self, target: Target, importer: Importer) -> list[str]:
        """Return the file that each stem names or, if none is found, all that it could."""
        paths = []
        for stem in filter(None, target.stems):
            # The last parts of a dotted name may be what a module defines.
            modules = ancestors(stem)[:-1] if self.is_dotted else [stem]
            forms = [module + ending for module in modules for ending in self.endings]
            found = next(filter(importer.manifests.exists, forms), None)
            paths += [stem, found] if found else [stem, *forms[: 2 * len(self.endings)]]
        return paths


def _is_relative(module: str) -> bool:
    return module.partition("/")[0] in (".", "..")


def _is_within(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")


def _under_roots(module: str, importer: Importer, syntax: ImportSyntax) -> Iterator[str]:
    """Yield the paths that a module has, if it is the repository's own."""
    head = module.partition("/")[0]
    for root in importer.folders:
        top, stem = join(root, head), join(root, module)
        is_own = _is_within(importer.folder, top)
        is_named = posixpath.basename(root) in _SOURCE_ROOTS and top in importer.forbidden_folders
        files = (
            each + ending for each in (top, posixpath.dirname(stem), stem) if each != root for ending in syntax.endings
        )
        if is_own or is_named or any(map(importer.manifests.exists, files)):
            yield stem


def _by_folders(module: str, importer: Importer, syntax: ImportSyntax) -> Target:
    if _is_relative(module):
        return Target([], [importer.relative(module)])
    return Target([module], list(_under_roots(module, importer, syntax)))


def _python(module: str, importer: Importer, syntax: ImportSyntax) -> Target:
    def is_package(folder: str) -> bool:
        return importer.manifests.exists(join(folder, "__init__.py"))

    if not _is_relative(module):
        module = posixpath.normpath(module)
        is_standard = module.partition("/")[0] in sys.stdlib_module_names
        stems = [] if is_standard else _under_roots(module, importer, syntax)
        # An absolute import starts at a folder that is not itself a package.
        return Target([module], [stem for stem in stems if not is_package(stem.removesuffix(module))])
    stem = importer.relative(module)
    package = importer.relative("/".join(part for part in module.split("/") if part == ".."))
    names: list[str] = []
    partial_names: list[str] = []
    for top in filter(None, ancestors(package)):
        root = posixpath.dirname(top)
        name = stem.removeprefix(root).lstrip("/")
        is_top = not is_package(root) and (is_package(top) or posixpath.basename(root) in _SOURCE_ROOTS)
        (names if is_top else partial_names).append(name)
    return Target(names, [stem], tuple(partial_names))


def _script(module: str, importer: Importer, syntax: ImportSyntax) -> Target:
    # A bundler's query, as in `./icon.svg?raw`, is no part of the name.
    module = module.partition("?")[0].removeprefix("node:")
    if _is_relative(module):
        return Target([], _with_source([importer.relative(module)], syntax))
    stems = importer.manifests.aliased(module, importer.folder, syntax.endings)
    if not stems and module.startswith(_SOURCE_ALIASES):
        # By convention these stand for the top of the sources, or of the package.
        sources = [folder for folder in ancestors(importer.folder) if posixpath.basename(folder) == "src"]
        stems = [join(root, module[2:]) for root in sources[:1] or ("", "src")]
    for folder in importer.forbidden_folders:
        if (name := importer.manifests.package_name(folder)) and _is_within(module, name):
            stems += [join(folder, inner, module.removeprefix(name).lstrip("/")) for inner in ("", "src")]
    return Target(_with_source([module], syntax), _with_source(stems, syntax))


def _with_source(paths: list[str], syntax: ImportSyntax) -> list[str]:
    """Add each path without its extension, since TypeScript imports `./cart.js` to mean `./cart.ts`."""
    split = (posixpath.splitext(path) for path in paths if "/" in path.lstrip("@"))
    return [*paths, *(stem for stem, extension in split if extension in syntax.endings)]


def _script_names(importer: Importer, words: set[str]) -> Iterator[str]:
    for name, paths in importer.manifests.aliases(importer.folder):
        if any(word in path for path in paths for word in words):
            yield name
    yield from filter(None, map(importer.manifests.package_name, filter(None, importer.forbidden_folders)))


def _go_names(importer: Importer, words: set[str]) -> Iterator[str]:
    return filter(None, map(importer.manifests.go_module, filter(None, importer.forbidden_folders)))


def _rust_names(importer: Importer, words: set[str]) -> Iterator[str]:
    return filter(None, map(importer.manifests.crate_name, filter(None, importer.forbidden_folders)))


def _php_names(importer: Importer, words: set[str]) -> Iterator[str]:
    for name, paths in importer.manifests.namespaces(importer.folder):
        if any(word in path for path in paths for word in words):
            yield name


def _go(module: str, importer: Importer, syntax: ImportSyntax) -> Target:
    declared = {folder: name for folder in importer.folders if (name := importer.manifests.go_module(folder))}
    stems = [
        join(folder, module.removeprefix(name).lstrip("/"))
        for folder, name in declared.items()
        if _is_within(module, name)
    ]
    return Target([module], stems)


def _rust(module: str, importer: Importer, syntax: ImportSyntax) -> Target:
    head, *rest = module.split("/")
    if head not in ("crate", "self", "super", "."):
        crates = (folder for folder in importer.forbidden_folders if importer.manifests.crate_name(folder) == head)
        return Target([module], [join(folder, "src", *rest) for folder in crates])
    crate = _crate_root(importer)
    is_folder = posixpath.basename(importer.path) in ("mod.rs", *_CRATE_ROOTS)
    own = importer.folder if is_folder else importer.path.removesuffix(".rs")
    steps = [{"crate": ".", "self": ".", "super": ".."}.get(part, part) for part in (head, *rest)]
    stem = join(crate if head == "crate" else own, *steps)
    return Target([join("crate", stem.removeprefix(crate).lstrip("/"))], [stem])


def _crate_root(importer: Importer) -> str:
    for folder in ancestors(importer.folder):
        if posixpath.basename(folder) == "src" or any(
            importer.manifests.exists(join(folder, name)) for name in _CRATE_ROOTS
        ):
            return folder
    return importer.folder


def _php(module: str, importer: Importer, syntax: ImportSyntax) -> Target:
    target = _by_folders(module, importer, syntax)
    loaded = (
        join(folder, module.removeprefix(prefix))
        for prefix, folders in importer.manifests.namespaces(importer.folder)
        for folder in folders
        if module.startswith(prefix)
    )
    return target._replace(stems=[*target.stems, *loaded])


_SCRIPT_EXTENSIONS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".d.ts")
_SCRIPT_ENDINGS = (*_SCRIPT_EXTENSIONS, *(f"/index{extension}" for extension in _SCRIPT_EXTENSIONS))
_SCRIPT = ImportSyntax(
    import_statements.script,
    _script,
    _SCRIPT_ENDINGS,
    "import require from",
    is_dotted=False,
    other_names=_script_names,
)
_C = ImportSyntax(import_statements.c, _by_folders, ("",), "include", is_dotted=False)

SYNTAXES = {
    "c": _C,
    "cpp": _C,
    "csharp": ImportSyntax(import_statements.csharp, _by_folders, (".cs",), "using"),
    "go": ImportSyntax(import_statements.go, _go, (), "import", is_dotted=False, other_names=_go_names),
    "java": ImportSyntax(import_statements.java, _by_folders, (".java", ".kt"), "import"),
    "javascript": _SCRIPT,
    "kotlin": ImportSyntax(import_statements.kotlin, _by_folders, (".kt", ".java"), "import"),
    "php": ImportSyntax(
        import_statements.php, _php, (".php",), "use require require_once include include_once", other_names=_php_names
    ),
    "python": ImportSyntax(
        import_statements.python, _python, (".py", "/__init__.py", ".pyi"), "import import_module __import__"
    ),
    "ruby": ImportSyntax(
        import_statements.ruby, _by_folders, (".rb",), "require require_relative load autoload", is_dotted=False
    ),
    "rust": ImportSyntax(import_statements.rust, _rust, (".rs", "/mod.rs"), "use crate super", other_names=_rust_names),
    "swift": ImportSyntax(import_statements.swift, _by_folders, (), "import"),
    "typescript": _SCRIPT,
}
"""By the name of the language."""
