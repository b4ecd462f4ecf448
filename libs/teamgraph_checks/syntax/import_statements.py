"""Finds what a file imports. Each module's name is given with slashes, whatever separator its language uses."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from teamgraph_checks.syntax.trees import first_line
from teamgraph_contracts.parsed import EVERYTHING
from teamgraph_runtime.use_trees import read_use_tree

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_SEPARATOR = re.compile(r"::|[.\\]")
_QUALIFIED = re.compile(r"(?:global::|::|\\)?(\w+(?:(?:::|[.\\])\w+)+)")
_STRING = re.compile(r"""[a-zA-Z]{0,2}(["'`<])([^"'`\n]*)["'`>]""")
_INTERPOLATION = re.compile(r"[$#]?\{.*")
_PYTHON_LOADERS = ("import_module", "__import__")
_SCRIPT_LOADERS = r"^(import|require|module\.require|require\.resolve|import\.meta\.resolve)$"


class Imported(NamedTuple):
    line: int
    module: str
    """It starts with `./` or `../` if it is relative to the file's folder."""
    member: str = ""
    """What is taken from the module, which may be a module itself."""
    is_statement: bool = True
    """If not, code names it in full, as in `os.path.join` or `tokio::spawn`."""


Reader = Callable[["SgNode"], Iterator[Imported]]


def with_slashes(name: str) -> str:
    return _SEPARATOR.sub("/", "".join(name.split())).strip("/")


def python(root: "SgNode") -> Iterator[Imported]:
    bound: dict[str, str] = {}
    for statement in _nodes(root, "import_statement", "import_from_statement", "future_import_statement"):
        line, source = first_line(statement), _field(statement, "module_name")
        package = _python_module(source or "__future__") if statement.kind() != "import_statement" else ""
        for node in statement.field_children("name"):
            name, alias = with_slashes(_field(node, "name") or node.text()), _field(node, "alias")
            yield Imported(line, package, name) if package else Imported(line, name)
            # `import a.b` binds `a`, and `import a.b as c` binds all of it.
            named = name if alias else name.partition("/")[0]
            bound[alias or named] = f"{package}/{named}" if package else named
        if statement.find(kind="wildcard_import"):
            yield Imported(line, package, EVERYTHING)
    yield from _python_loads(root, bound)
    for line, name, _, _ in _qualified_names(root, "attribute"):
        head, _, rest = name.partition("/")
        if head in bound:
            yield Imported(line, f"{bound[head]}/{rest}", is_statement=False)


def _python_loads(root: "SgNode", bound: dict[str, str]) -> Iterator[Imported]:
    names = [*_PYTHON_LOADERS, *(alias for alias, name in bound.items() if name == "importlib/import_module")]
    for call in root.find_all(kind="call", has={"field": "function", "regex": rf"(^|\.)({'|'.join(names)})$"}):
        arguments = _arguments(call)
        keywords = {_field(each, "name"): _field(each, "value") for each in arguments}
        given = [each.text() for each in arguments if each.kind() != "keyword_argument"]
        name = _literal(keywords.get("name") or "".join(given[:1]))
        package = _literal(keywords.get("package") or "".join(given[1:2]))
        if name.startswith(".") and package:
            yield Imported(first_line(call), f"{with_slashes(package)}/{_python_module(name)}")
        elif name:
            yield Imported(first_line(call), _python_module(name))


def _python_module(dotted: str) -> str:
    name = dotted.lstrip(". ")
    dots = dotted.removesuffix(name).count(".")
    return ("./" + "../" * (dots - 1) + with_slashes(name)).rstrip("/") if dots else with_slashes(name)


def script(root: "SgNode") -> Iterator[Imported]:
    for statement in _nodes(root, "import_statement", "export_statement"):
        # TypeScript's `import x = require("y")` has its source one level down.
        holders = [statement, *(each for each in statement.children() if each.kind() == "import_require_clause")]
        yield from (Imported(first_line(statement), name) for each in holders if (name := _source(each)))
    for call in root.find_all(kind="call_expression", has={"field": "function", "regex": _SCRIPT_LOADERS}):
        yield from (
            Imported(first_line(call), name) for each in _arguments(call)[:1] if (name := _literal(each.text()))
        )


def _source(statement: "SgNode") -> str:
    return _literal(_field(statement, "source"))


def go(root: "SgNode") -> Iterator[Imported]:
    return (Imported(first_line(each), _literal(_field(each, "path"))) for each in _nodes(root, "import_spec"))


def rust(root: "SgNode") -> Iterator[Imported]:
    for node in _nodes(root, "use_declaration"):
        yield from (_within_modules(each, node) for each in _use_tree(node, _field(node, "argument")))
    yield from (Imported(first_line(each), _field(each, "name")) for each in _nodes(root, "extern_crate_declaration"))
    for node in _nodes(root, "scoped_identifier", "scoped_type_identifier"):
        if not node.matches(inside={"kind": "use_declaration", "stopBy": "end"}):
            yield from (_within_modules(each, node) for each in _qualified_name(node))


def _within_modules(imported: Imported, node: "SgNode") -> Imported:
    """Spell a path that starts in an inline module, such as `mod tests`, from the file's own module."""
    if imported.module.partition("/")[0] not in ("self", "super"):
        return imported
    inline = [_field(each, "name") for each in reversed(node.ancestors()) if each.kind() == "mod_item"]
    return imported._replace(module="/".join(["self", *inline, imported.module]))


def java(root: "SgNode") -> Iterator[Imported]:
    for node in _nodes(root, "import_declaration"):
        for name in _nodes(node, "scoped_identifier", "identifier")[:1]:
            member = EVERYTHING if node.find(kind="asterisk") else ""
            yield Imported(first_line(node), with_slashes(name.text()), member)
    yield from _qualified_names(root, "scoped_type_identifier", "field_access")


def kotlin(root: "SgNode") -> Iterator[Imported]:
    for node in _nodes(root, "import_header"):
        for name in _nodes(node, "identifier")[:1]:
            member = EVERYTHING if node.find(kind="wildcard_import") else ""
            yield Imported(first_line(node), with_slashes(name.text().replace("`", "")), member)


def swift(root: "SgNode") -> Iterator[Imported]:
    names = root.find_all(kind="identifier", inside={"kind": "import_declaration"})
    return (Imported(first_line(name), with_slashes(name.text())) for name in names)


def csharp(root: "SgNode") -> Iterator[Imported]:
    for node in _nodes(root, "using_directive"):
        for name in [each for each in node.named_children() if each.kind() != "comment"][-1:]:
            yield Imported(first_line(node), with_slashes(name.text().removeprefix("global::").partition("<")[0]))
    for node in _nodes(root, "qualified_name", "member_access_expression"):
        holder = next((each.kind() for each in node.ancestors() if each.kind() != "qualified_name"), "")
        if not holder.endswith("namespace_declaration"):
            yield from _qualified_name(node)


def c(root: "SgNode") -> Iterator[Imported]:
    return (Imported(first_line(each), _literal(_field(each, "path"))) for each in _nodes(root, "preproc_include"))


def ruby(root: "SgNode") -> Iterator[Imported]:
    loaders = r"^(require|require_relative|load|autoload)$"
    for call in root.find_all(kind="call", has={"field": "method", "regex": loaders}):
        start = "./" if _field(call, "method") == "require_relative" else ""
        if _field(call, "receiver") in ("", "Kernel"):
            names = filter(None, (_literal(each.text()) for each in _arguments(call)))
            yield from (Imported(first_line(call), start + name.removesuffix(".rb")) for name in names)


def php(root: "SgNode") -> Iterator[Imported]:
    for node in _nodes(root, "namespace_use_declaration"):
        yield from _use_tree(node, node.text())
    loaders = (f"{verb}{once}_expression" for verb in ("require", "include") for once in ("", "_once"))
    for node in _nodes(root, *loaders):
        paths = (_literal(each.text()) for each in _nodes(node, "string", "encapsed_string")[-1:])
        yield from (Imported(first_line(node), "./" + path.lstrip("/")) for path in paths if path)
    # Without a backslash in front, a name is relative to the file's own namespace.
    yield from (each for node in root.find_all(kind="qualified_name", regex=r"^\\") for each in _qualified_name(node))


def _use_tree(node: "SgNode", text: str) -> Iterator[Imported]:
    return (Imported(first_line(node), with_slashes(each.module), each.member) for each in read_use_tree(text))


def _qualified_names(root: "SgNode", *kinds: str) -> Iterator[Imported]:
    return (each for node in _nodes(root, *kinds) for each in _qualified_name(node))


def _qualified_name(node: "SgNode") -> Iterator[Imported]:
    if name := _QUALIFIED.fullmatch(node.text()):
        yield Imported(first_line(node), with_slashes(name[1]), is_statement=False)


def _nodes(root: "SgNode", *kinds: str) -> list["SgNode"]:
    return root.find_all(any=[{"kind": kind} for kind in kinds])


def _field(node: "SgNode", name: str) -> str:
    return found.text() if (found := node.field(name)) else ""


def _arguments(call: "SgNode") -> list["SgNode"]:
    holder = call.field("arguments")
    return [each for each in holder.named_children() if each.kind() != "comment"] if holder else []


def _literal(source: str) -> str:
    """Return the name that a string starts with. Of one that code completes, only whole folders or packages count."""
    string = _STRING.match(source)
    if not string:
        return ""
    known = _INTERPOLATION.sub("", string[2])
    is_whole = known == string[2] and string.end() == len(source)
    return known if is_whole else re.sub(r"[/.]?[^/.]*$", "", known)
