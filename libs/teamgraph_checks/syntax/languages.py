"""The languages that ast-grep parses: their names, their files, and where a pattern may stand in each."""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from teamgraph_contracts.models import suggest
from teamgraph_core.errors import Invalid
from teamgraph_core.paths import expand_braces

PLACEHOLDER = "§"
"""Marks the pattern's place in a context."""


@dataclass(frozen=True, eq=False)
class Language:
    name: str
    """Also the name of its grammar in ast-grep."""
    extensions: str
    aliases: str = ""
    interpreters: str = ""
    """What a script without an extension names in its shebang."""
    expando: str = "µ"
    """The letter that ast-grep puts for a metavariable's `$`, so that the grammar takes it for a name."""
    contexts: tuple[str, ...] = (PLACEHOLDER,)
    """Code around a pattern. The first in which it parses decides what it means: alone, Go reads `a.B(c)` as a cast."""
    further_contexts: tuple[tuple[str, str], ...] = ()
    """A pattern that matches the regex also means what it does in that context: `any` is a name, and a type."""
    has_equal_quotes: bool = False
    """Whether a string may stand in single or in double quotes."""

    @property
    def suffixes(self) -> list[str]:
        return self.extensions.split()

    @property
    def grammars(self) -> list[str]:
        return list(dict.fromkeys(self.grammar(f"file{suffix}") for suffix in self.suffixes))

    def grammar(self, path: str) -> str:
        return "tsx" if extension(path) == ".tsx" else self.name


_TYPE = r"[\w.:]+(?:<.*>|\[\])?"
_LABELLED = r"[$\w]+\??\s*:.+"
_SCRIPT_CONTEXTS = ("§", "try {} §", "class X { § }", "§ class X {}", "x = {§}", "switch (x) { § }")
_SCRIPT_FURTHER = ((_LABELLED, "x = {§}"), (r"""[$\w-]+=[{"'].+""", "<x § />"))
_ANNOTATED = ("let §", "function x(§) {}", "class X { § }", "interface X { § }")
_STATEMENT_FIRST = ("void x() { §; }", "§")
_CLASS_CONTEXTS = ("class X { void x() { §; } }", "class X { § }", "§", "class X { void x() { try {} § } }")

LANGUAGES = (
    Language("bash", ".sh .bash .zsh .ksh .bats", "sh shell zsh", "bash sh zsh", expando="$"),
    Language("c", ".c .h", expando="𐀀", contexts=_STATEMENT_FIRST),
    Language(
        "cpp",
        ".cpp .cc .cxx .c++ .cu .h .hh .hpp .hxx .h++ .ipp .inl .tpp",
        "c++ cc cxx",
        expando="𐀀",
        contexts=(*_STATEMENT_FIRST, "void x() { try {} § }"),
        further_contexts=((_TYPE, "§ x;"),),
    ),
    Language(
        "csharp",
        ".cs",
        "c# cs",
        contexts=(*_CLASS_CONTEXTS, "§ class X {}"),
        further_contexts=((_TYPE, "class X { § x; }"),),
    ),
    Language("css", ".css .scss", "scss", expando="_", contexts=("x { §; }", "§"), has_equal_quotes=True),
    Language("dart", ".dart", expando="$", contexts=_STATEMENT_FIRST, has_equal_quotes=True),
    Language("elixir", ".ex .exs", "ex"),
    Language(
        "go",
        ".go",
        "golang",
        contexts=("func x() {\n§\n}", "§\n"),
        further_contexts=((r"[\w.]+|interface\s*\{\s*\}|(?:map\[|\[\]|\*)[^{(]+(?:\{\})?", "var x §\n"),),
    ),
    Language("haskell", ".hs", "hs", contexts=("x = §", "§")),
    Language("hcl", ".tf .hcl .tfvars", "terraform tf", contexts=("§", "x = §")),
    Language("html", ".html .htm .xhtml", expando="z"),
    Language(
        "java",
        ".java",
        expando="$",
        contexts=(*_CLASS_CONTEXTS, "§;", "§ class X {}"),
        further_contexts=((_TYPE, "class X { § x; }"),),
    ),
    Language(
        "javascript",
        ".js .jsx .mjs .cjs",
        "js jsx node",
        "node",
        expando="$",
        contexts=_SCRIPT_CONTEXTS,
        further_contexts=_SCRIPT_FURTHER,
        has_equal_quotes=True,
    ),
    Language("json", ".json", expando="$", contexts=("§", "{§}")),
    Language("kotlin", ".kt .kts", "kt", contexts=("§", "fun x() { try {} § }")),
    Language("lua", ".lua", interpreters="lua", expando="$", contexts=("§", "x = §"), has_equal_quotes=True),
    Language("markdown", ".md .markdown", "md", expando="$", contexts=("§\n",)),
    Language("nix", ".nix", expando="_", contexts=("§", "{ §; }")),
    Language(
        "php",
        ".php .phtml",
        interpreters="php",
        contexts=("§", "§;", "class X { § }", "try {} §"),
        has_equal_quotes=True,
    ),
    Language(
        "python",
        ".py .pyi .pyw",
        "py python3",
        "python",
        contexts=("§", "try: pass\n§", "§\ndef x(): pass", "x(§)", "{§}"),
        further_contexts=((r"[$\w]+\s*=[^=].*", "x(§)"), (_LABELLED, "def x(§): pass")),
        has_equal_quotes=True,
    ),
    Language("ruby", ".rb .rake .gemspec .ru", "rb", "ruby", contexts=("§", "begin\n§\nend"), has_equal_quotes=True),
    Language(
        "rust",
        ".rs",
        "rs",
        contexts=("§", "fn x() { §; }", "fn x() { match x { § } }"),
        further_contexts=((_TYPE, "fn x(x: §) {}"),),
    ),
    Language("scala", ".scala .sc .sbt", expando="$"),
    Language("solidity", ".sol", "sol", expando="$", contexts=("contract X { function x() { §; } }", "§")),
    Language("swift", ".swift"),
    Language(
        "typescript",
        ".ts .tsx .mts .cts",
        "ts tsx",
        expando="$",
        contexts=(*_SCRIPT_CONTEXTS, "let x: §", "let x§"),
        further_contexts=(*_SCRIPT_FURTHER, (_TYPE, "let x: §"), *((_LABELLED, each) for each in _ANNOTATED)),
        has_equal_quotes=True,
    ),
    Language("yaml", ".yml .yaml", "yml", expando="$"),
    Language("zig", ".zig", expando="_", contexts=("fn x() void { §; }", "§")),
)
COMPONENTS = Language("typescript", ".vue .svelte", expando="$")
"""Files of markup, of which only the scripts are read."""
_BY_NAME = {name: language for language in LANGUAGES for name in (language.name, *language.aliases.split())}


def language_named(name: str) -> Language:
    """Return the language with that name or alias. Raises Invalid, since ast-grep would panic on any other."""
    if language := _BY_NAME.get(name.strip().lower()):
        return language
    names = [language.name for language in LANGUAGES]
    raise Invalid(f"{name!r} is not a language that can be parsed.{suggest(name, names)} Accepted: {', '.join(names)}")


@lru_cache(maxsize=20_000)
def extension(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def named_extensions(globs: Iterable[str]) -> list[str]:
    """Return the extensions in which the globs end, or nothing if one of them may select any kind of file."""
    alternatives = [each for glob in globs if not glob.startswith("!") for each in expand_braces(glob)]
    found = list(dict.fromkeys(map(extension, alternatives)))
    # A folder may have a dot in its name too, so only a wildcard or a known extension shows that a file is meant.
    is_file = (languages_with([extension(each)]) or "*" in posixpath.basename(each) for each in alternatives)
    return found if all(suffix[1:].isalnum() for suffix in found) and all(is_file) else []


def languages_with(extensions: Sequence[str]) -> list[Language]:
    return [language for language in LANGUAGES if any(suffix in language.suffixes for suffix in extensions)]


def is_script_of(language: Language, text: str) -> bool:
    """Return whether the text starts with a shebang that names one of the language's interpreters."""
    words = text[:200].partition("\n")[0].split() if text.startswith("#!") else []
    return any(posixpath.basename(word).rstrip("0123456789.") in language.interpreters.split() for word in words)
