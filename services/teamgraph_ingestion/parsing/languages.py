"""Which grammar reads a file, and the query that finds its definitions, imports and calls.

A query in `queries/` marks what it finds with these captures:

- `@class` or `@function` with `@name` (or a C `@declarator`), and `@owner` for a method declared outside its type;
  `@scope` qualifies what it holds without being a symbol itself; `@base` is a parent of the enclosing class.
- `@call`, with its `@receiver`.
- `@module` with `@member` and `@alias`; `@relative`, `@use` and `@include` are imports that need more reading;
  `@default` is a module's default export and `@package` the name that the file declares.
- `@variable` or `@field`, with its `@type`, or the variable that it is the `@same` as.
"""

import importlib
import posixpath
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from tree_sitter import Language, Query


@dataclass(frozen=True)
class Grammar:
    language: str
    package: str
    queries: tuple[str, ...]
    loader: str = "language"


_CPP = Grammar("cpp", "tree_sitter_cpp", ("c", "cpp"))
_EXTENSIONS = {
    Grammar("python", "tree_sitter_python", ("python",)): ".py .pyi .pyw",
    Grammar("javascript", "tree_sitter_javascript", ("ecmascript", "javascript", "jsx")): ".js .jsx .mjs .cjs",
    Grammar("typescript", "tree_sitter_typescript", ("ecmascript", "typescript"), "language_typescript"): (
        ".ts .mts .cts"
    ),
    Grammar("typescript", "tree_sitter_typescript", ("ecmascript", "typescript", "jsx"), "language_tsx"): ".tsx",
    Grammar("go", "tree_sitter_go", ("go",)): ".go",
    Grammar("rust", "tree_sitter_rust", ("rust",)): ".rs",
    Grammar("java", "tree_sitter_java", ("java",)): ".java",
    Grammar("c", "tree_sitter_c", ("c",)): ".c .h",
    _CPP: ".cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .ipp .inl .tpp",
    Grammar("csharp", "tree_sitter_c_sharp", ("csharp",)): ".cs",
    Grammar("ruby", "tree_sitter_ruby", ("ruby",)): ".rb .rake .gemspec .ru",
    Grammar("php", "tree_sitter_php", ("php",), "language_php"): ".php .phtml",
}
_GRAMMARS = {extension: grammar for grammar, listed in _EXTENSIONS.items() for extension in listed.split()}
_INTERPRETERS = {"python": ".py", "node": ".js", "ruby": ".rb", "php": ".php"}
_CPP_MARKERS = ("\nnamespace ", "\ntemplate", "\nclass ", "public:", "std::")


def extension(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def grammar_for(path: str, text: str) -> Grammar | None:
    """Choose a grammar by the extension or, for a script without one, by the shebang."""
    suffix = extension(path)
    if suffix == ".h" and any(sign in text for sign in _CPP_MARKERS):
        return _CPP
    if not suffix and text.startswith("#!"):
        first_line = text.partition("\n")[0]
        suffix = next((found for name, found in _INTERPRETERS.items() if name in first_line), "")
    return _GRAMMARS.get(suffix)


@cache
def load(grammar: Grammar) -> tuple[Language, Query]:
    """Load a grammar on first use, because compiling its query takes up to a few tenths of a second."""
    language = Language(getattr(importlib.import_module(grammar.package), grammar.loader)())
    folder = files("teamgraph_ingestion.parsing") / "queries"
    return language, Query(language, "".join((folder / f"{name}.scm").read_text() for name in grammar.queries))
