"""Works out what an ast-grep pattern means in a grammar.

ast-grep takes nearly any text for a pattern, and one that it misreads silently matches nothing. So each pattern is
parsed here first, within enough code to be read as its author meant it.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from teamgraph_checks.syntax.languages import PLACEHOLDER, Language
from teamgraph_checks.syntax.trees import descendants, parse, words_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_METAVARIABLE = re.compile(r"\$+[A-Z_][A-Z_0-9]*|\$\$\$")
_OTHER_QUOTES = str.maketrans("'\"", "\"'")


class Reading(NamedTuple):
    pattern: str | dict[str, Any]
    """As ast-grep takes it."""
    kind: str
    """The kind of node that it matches. It is empty for a lone metavariable, which matches any."""


def readings(pattern: str, language: Language, grammar: str) -> list[Reading]:
    """Return each thing that the pattern means, or nothing if it is not one whole piece of code."""
    pattern = pattern.strip()
    if _METAVARIABLE.fullmatch(pattern):
        return [Reading(pattern, "")]
    # A clause without its body, such as `except:`, stands for one with any.
    pattern += " $$$" if pattern.endswith(":") else ""
    spellings = [pattern, pattern.translate(_OTHER_QUOTES)] if language.has_equal_quotes else [pattern]
    return [reading for each in dict.fromkeys(spellings) for reading in _readings(each, language, grammar)]


def literal_words(pattern: str) -> frozenset[str]:
    """Return the words that any code which matches the pattern holds."""
    return words_of(_METAVARIABLE.sub(" ", pattern))


def selected_text(context: str, selector: str, language: Language, grammar: str) -> str | None:
    """Return the part of a context that a selector picks, or None if it picks none or the context does not parse."""
    root = parse(_as_parsed(context, language), grammar)
    node = _first_of_kind(root, selector)
    if node is None or not _is_clean(root, language):
        return None
    return context[node.range().start.index : node.range().end.index]


def _readings(pattern: str, language: Language, grammar: str) -> Iterator[Reading]:
    usual = (_read(pattern, context, language, grammar) for context in language.contexts)
    further = [context for shape, context in language.further_contexts if re.fullmatch(shape, pattern, re.DOTALL)]
    found = [next(filter(None, usual), None), *(_read(pattern, context, language, grammar) for context in further)]
    yield from {reading.kind: reading for reading in found if reading}.values()


def _read(pattern: str, context: str, language: Language, grammar: str) -> Reading | None:
    before, _, after = context.partition(PLACEHOLDER)
    code = before + pattern + after
    root = parse(_as_parsed(code, language), grammar)
    if not _is_clean(root, language):
        return None
    start, end = len(before), len(before) + len(pattern)
    # A statement takes in the semicolon or the line break with which the context ends it.
    ends = (end, end + 1) if after.startswith((";", "\n")) else (end,)
    spanning = [
        node
        for node in descendants(root)
        if node.is_named() and node.range().start.index == start and node.range().end.index in ends
    ]
    # Several statements are spanned only by the file or the block that holds them.
    if not spanning or spanning[-1] == root or spanning[-1].kind() in ("ERROR", "statement_list"):
        return None
    kind = spanning[-1].kind()
    if _first_of_kind(root, kind) != spanning[-1]:
        return None
    return Reading({"context": code, "selector": kind}, kind)


def _as_parsed(code: str, language: Language) -> str:
    return _METAVARIABLE.sub(lambda found: found[0].replace("$", language.expando), code)


def _first_of_kind(root: "SgNode", kind: str) -> "SgNode | None":
    return next((node for node in descendants(root) if node.is_named() and node.kind() == kind), None)


def _is_clean(root: "SgNode", language: Language) -> bool:
    """Return whether the parser skipped and made up nothing. A metavariable may stand where no name can."""
    metavariables = re.compile(rf"(?:{re.escape(language.expando)}+[A-Z_0-9]*[\s,;]*)+")
    return not any(
        not metavariables.fullmatch(node.text()) if node.kind() == "ERROR" else _is_missing(node)
        for node in descendants(root)
    )


def _is_missing(node: "SgNode") -> bool:
    return not node.text() and node.kind() != ";"
