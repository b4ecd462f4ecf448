"""Resolves an import to the project's files, by each language's rules. A library's import resolves to none."""

import posixpath
import sys
from collections.abc import Callable, Iterable

from teamgraph_memory.code.outlines import Outline
from teamgraph_memory.code.view import CodeView

_SCRIPT_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".d.ts")
_ROOT_ALIASES = ("@/", "~/", "#/", "#", "$")
_CRATE_ROOTS = ("lib.rs", "main.rs")


def find_module(view: CodeView, file: Outline, module: str) -> list[Outline]:
    """Return the file that an import names, or all the files of a package."""
    find = _FINDERS.get(file.language)
    return find(view, file, module) if find else []


def submodule(view: CodeView, parent: Outline, name: str) -> list[Outline]:
    if parent.language == "python" and parent.path.endswith(("__init__.py", "__init__.pyi")):
        return _python(view, parent, f".{name}")
    return _rust_child(view, parent, name) if parent.language == "rust" else []


def in_package(view: CodeView, file: Outline, package: str) -> list[Outline]:
    return [other for other in view.lookup(("package", package)) if other.language == file.language]


def _python(view: CodeView, file: Outline, module: str) -> list[Outline]:
    name = module.lstrip(".")
    base = name.replace(".", "/")
    forms = (f"{base}/__init__.py", f"{base}.py", f"{base}.pyi") if base else ("__init__.py",)
    if dots := len(module) - len(name):
        return _first_existing(view, (_relative_to(file, "../" * (dots - 1) + form) for form in forms))
    if name.partition(".")[0] in sys.stdlib_module_names:
        return []
    # An absolute import starts at a folder that is not itself a package.
    rooted = (
        other
        for form in forms
        for other in view.with_path_suffix(form)
        if not view.file(other.path.removesuffix(form) + "__init__.py")
    )
    found = _nearest(file, rooted)
    if not found and view.file("__init__.py") and "/" in base:
        # The repository's root is the package, so its name is in no path.
        return _first_existing(view, (form.partition("/")[2] for form in forms))
    return found


def _script(view: CodeView, file: Outline, module: str) -> list[Outline]:
    if module.startswith("."):
        return _first_existing(view, _script_forms(_relative_to(file, module)))
    alias = next((alias for alias in _ROOT_ALIASES if module.startswith(alias)), "")
    if not alias and "/" not in module:
        return []
    return _nearest(
        file, (other for form in _script_forms(module.removeprefix(alias)) for other in view.with_path_suffix(form))
    )


def _script_forms(path: str) -> list[str]:
    # TypeScript imports `./cart.js` to mean `./cart.ts`.
    bare = path.rpartition(".")[0] if path.endswith(_SCRIPT_SUFFIXES) else path
    index = posixpath.normpath(f"{path}/index")
    return [path, *(base + suffix for base in (bare, index) for suffix in _SCRIPT_SUFFIXES)]


def _go(view: CodeView, file: Outline, module: str) -> list[Outline]:
    parts = module.split("/")
    splits = [("/".join(parts[:cut]), "/".join(parts[cut:])) for cut in range(len(parts), 0, -1)]
    folders = [
        posixpath.join(manifest.folder, rest).rstrip("/")
        for root, rest in splits
        for manifest in view.lookup(("package", root))
        if manifest.path.endswith("go.mod")
    ]
    if not folders and "." in parts[0] and not view.with_path_suffix("go.mod"):
        folders = [rest for _, rest in reversed(splits) if rest]
    packages = (
        [other for other in view.lookup(("folder", folder)) if other.language == "go" and "_test.go" not in other.path]
        for folder in folders
    )
    return next(filter(None, packages), [])


def _rust(view: CodeView, file: Outline, module: str) -> list[Outline]:
    head, *rest = module.split(".")
    found = _rust_step(view, file, head)
    if not found:
        crates = (f"{folder}/src/lib.rs" for folder in {head, head.replace("_", "-")})
        found = _nearest(file, (root for crate in crates for root in view.with_path_suffix(crate)))
    for name in rest:
        found = _rust_step(view, found[0], name) if found else []
    return found


def _rust_step(view: CodeView, file: Outline, name: str) -> list[Outline]:
    if name == "self":
        return [file]
    if name == "crate":
        depths = range(file.path.count("/") + 1)
        return _first_existing(view, (_relative_to(file, "../" * up + root) for up in depths for root in _CRATE_ROOTS))
    if name == "super":
        parent = posixpath.dirname(_rust_folder(file))
        return _first_existing(
            view, (f"{parent}.rs", *(posixpath.join(parent, own) for own in ("mod.rs", *_CRATE_ROOTS)))
        )
    return _rust_child(view, file, name)


def _rust_child(view: CodeView, file: Outline, name: str) -> list[Outline]:
    base = posixpath.join(_rust_folder(file), name)
    return _first_existing(view, (f"{base}.rs", f"{base}/mod.rs"))


def _rust_folder(file: Outline) -> str:
    """Return the folder that holds a module's children."""
    return file.folder if posixpath.basename(file.path) in ("mod.rs", *_CRATE_ROOTS) else file.path.removesuffix(".rs")


def _included(view: CodeView, file: Outline, path: str) -> list[Outline]:
    return _first_existing(view, [_relative_to(file, path)]) or _nearest(file, view.with_path_suffix(path))


def _ruby(view: CodeView, file: Outline, module: str) -> list[Outline]:
    path = module.removesuffix(".rb") + ".rb"
    if module.startswith("."):
        return _first_existing(view, [_relative_to(file, path)])
    # A lone name is a library's unless it lies on the load path.
    on_path = (f"{root}/{path}" for root in ("lib", "test", "spec"))
    found = [other for other in view.with_path_suffix(path) if "/" in path or other.path == path]
    return _nearest(file, found or (other for form in on_path for other in view.with_path_suffix(form)))


def _php(view: CodeView, file: Outline, module: str) -> list[Outline]:
    return (
        _first_existing(view, [_relative_to(file, module)])
        if module.startswith("./")
        else in_package(view, file, module)
    )


def _relative_to(file: Outline, relative: str) -> str:
    return posixpath.normpath(posixpath.join(file.folder, relative))


def _first_existing(view: CodeView, paths: Iterable[str]) -> list[Outline]:
    return next(([found] for path in paths if (found := view.file(path))), [])


def _nearest(file: Outline, others: Iterable[Outline]) -> list[Outline]:
    def distance(other: Outline) -> tuple[int, int]:
        return -len(posixpath.commonpath([file.folder, other.folder])), other.path.count("/")

    return sorted(others, key=distance)[:1]


_FINDERS: dict[str, Callable[[CodeView, Outline, str], list[Outline]]] = {
    "python": _python,
    "javascript": _script,
    "typescript": _script,
    "go": _go,
    "rust": _rust,
    "java": in_package,
    "csharp": in_package,
    "c": _included,
    "cpp": _included,
    "ruby": _ruby,
    "php": _php,
}
