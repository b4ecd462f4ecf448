"""Finds what a syntax tree defines, imports and calls."""

import hashlib
import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

from tree_sitter import Node, Query, QueryCursor

from teamgraph_contracts.parsed import SELF, UNKNOWN, CallSite, Import, Symbol
from teamgraph_ingestion.parsing.imports import read_imports

Match = dict[str, list[Node]]

SIGNATURE_CHARACTERS = 200
_MAX_DEPTH = 200
"""Matching slows with depth, and nothing that a person wrote lies deeper."""
_MAX_NAME_BYTES = 200
_MAX_NESTING = 12
_SELF_NAMES = frozenset({"self", "this", "cls", "Self", "static", "super", "super()", "base", "parent"})
_IMPORTS = frozenset({"module", "use", "relative", "include", "default"})
_SEPARATOR = re.compile(r"::|\??->|\?\.|!\.|\\")
_DOTTED = re.compile(r"[\w#~]+[?!=]?(?:\.[\w#~]+[?!=]?)*")
_TYPE_PREFIX = re.compile(r"^(?:[&*?\"'\s]|(?:mut|dyn|impl|const|struct|Optional|Box|Arc|Rc)\b[\[<]?)+")
_TYPE_ARGUMENTS = re.compile(r"<[^<>]*>")
_INFERRED = frozenset({"var", "auto"})


@dataclass
class Outline:
    package: str = ""
    symbols: list[Symbol] = field(default_factory=list)
    imports: list[Import] = field(default_factory=list)
    calls: list[CallSite] = field(default_factory=list)


@dataclass
class _Scope:
    qualified: str
    end: int
    outer: "_Scope | None" = None
    type: str = ""
    """The qualified name of the class that `self` means here."""
    depth: int = 0
    bases: list[str] = field(default_factory=list)


def read_outline(source: bytes, root: Node, query: Query) -> Outline:
    cursor = QueryCursor(query)
    cursor.set_max_start_depth(_MAX_DEPTH)
    return _OutlineReader(source).read([match for _, match in cursor.matches(root)])


def digest(text: bytes) -> str:
    return hashlib.blake2b(text, digest_size=8).hexdigest()


class _OutlineReader:
    def __init__(self, source: bytes) -> None:
        self._source = source
        self._line_starts = [0, *(found.end() for found in re.finditer(b"\n", source))]
        self._file = _Scope("", len(source) + 1)
        self._scope_starts, self._scopes = [0], [self._file]
        self._variables: defaultdict[str, dict[str, str]] = defaultdict(dict)

    def read(self, matches: list[Match]) -> Outline:
        outline = Outline()
        definitions = [match for match in matches if "name" in match or "declarator" in match]
        symbols = [self._define(match) for match in sorted(definitions, key=_outermost_first)]
        for match in matches:
            if "variable" in match or "field" in match:
                self._bind(match)
            elif "base" in match:
                self._scope_at(match["base"][0]).bases.append(self._type(match["base"][0]))
            elif "package" in match:
                outline.package = outline.package or self._dotted(match["package"][0])
            elif not _IMPORTS.isdisjoint(match):
                outline.imports += read_imports({name: self._text(nodes[0]) for name, nodes in match.items()})
        outline.symbols = [
            symbol._replace(bases=tuple(filter(None, scope.bases))) for symbol, scope in filter(None, symbols)
        ]
        outline.imports = list(dict.fromkeys(outline.imports))
        # One site stands for all of a caller's calls to the same thing.
        sites = (self._call(match) for match in reversed(matches) if "call" in match)
        outline.calls = list({site[:3]: site for site in sites if site.name}.values())
        return outline

    def _define(self, match: Match) -> tuple[Symbol, _Scope] | None:
        node = _defining_node(match)
        name_node = match["name"][0] if "name" in match else _declared_name(match["declarator"][0])
        written = self._type(name_node) if "scope" in match else self._dotted(name_node)
        outer = self._scope_at(node)
        if not written or outer.depth >= _MAX_NESTING:
            return None
        prefix, _, name = written.rpartition(".")
        prefix = self._type(match["owner"][0]) if "owner" in match else prefix
        owner = ".".join(filter(None, (outer.qualified, prefix)))
        qualified = f"{owner}.{name}" if owner else name
        own_type = qualified
        if "function" in match:
            own_type = owner if prefix else outer.type
        scope = _Scope(qualified, node.end_byte, outer, own_type, outer.depth + 1)
        self._scope_starts.append(node.start_byte)
        self._scopes.append(scope)
        if "scope" in match:
            return None
        label: Literal["Class", "Function"] = "Class" if "class" in match else "Function"
        first, last = self._line(name_node.start_byte), self._line(node.end_byte - 1)
        text = self._source[node.start_byte : node.end_byte]
        return Symbol(label, name, owner, first, last, self._signature(node, first), digest(text)), scope

    def _signature(self, node: Node, line: int) -> str:
        start = max(self._line_starts[line - 1], node.start_byte)
        body = node.child_by_field_name("body")
        end = body.start_byte if body else min([node.end_byte, *self._line_starts[line : line + 1]])
        head = self._source[start : min(end, start + 3 * SIGNATURE_CHARACTERS)].decode(errors="ignore")
        return " ".join(head.split())[:SIGNATURE_CHARACTERS]

    def _bind(self, match: Match) -> None:
        node = (match.get("variable") or match["field"])[0]
        scope = self._scope_at(node)
        holder, _, name = self._dotted(node).rpartition(".")
        if holder and holder not in _SELF_NAMES:
            return
        stated = self._type(match["type"][0]) if "type" in match else ""
        if "same" in match:
            stated = self._type_of(self._text(match["same"][0]), scope) or ""
        variables = self._variables[scope.type if holder or "field" in match else scope.qualified]
        if variables.get(name, UNKNOWN) == UNKNOWN:
            variables[name] = stated if stated and stated not in _INFERRED else UNKNOWN

    def _call(self, match: Match) -> CallSite:
        node = match["call"][0]
        scope = self._scope_at(node)
        receiver, _, name = self._dotted(node).rpartition(".")
        if "receiver" in match:
            receiver = self._receiver(match["receiver"][0], scope)
        elif not receiver and scope.type != scope.qualified and name in self._variables.get(scope.qualified, ()):
            # A local variable hides any function of that name.
            name = "" if scope.qualified else name
        return CallSite(scope.qualified, receiver, name, self._line(node.start_byte))

    def _receiver(self, node: Node, scope: _Scope) -> str:
        if node.end_byte - node.start_byte > _MAX_NAME_BYTES:
            return UNKNOWN
        if node.type.endswith(("new_expression", "creation_expression")) or node.type == "call":
            constructed = node.child_by_field_name("constructor") or node.child_by_field_name("type")
            constructed = constructed or node.child_by_field_name("function")
            if (method := node.child_by_field_name("method")) and self._text(method) == "new":
                constructed = node.child_by_field_name("receiver")
            name = self._type(constructed) if constructed else ""
            if name in _SELF_NAMES:
                return SELF
            return name if name[:1].isupper() else UNKNOWN
        written = self._dotted(node)
        head, *fields = written.split(".")
        if head in _SELF_NAMES and not (fields and head == "super"):
            current = scope.type if fields else SELF
        elif (stated := self._type_of(head, scope)) is not None:
            current = stated
        else:
            return written or UNKNOWN
        for name in fields:
            current = self._variables.get(current, {}).get(name, UNKNOWN)
        return current

    def _type_of(self, name: str, scope: _Scope) -> str | None:
        """Return a variable's declared type, UNKNOWN if it has none, or None if the name is not a variable."""
        current: _Scope | None = scope
        while current:
            if (stated := self._variables.get(current.qualified, {}).get(name)) is not None:
                return stated
            current = current.outer
        return self._variables.get(scope.type, {}).get(name)

    def _scope_at(self, node: Node) -> _Scope:
        start = node.start_byte
        scope = self._scopes[bisect_right(self._scope_starts, start) - 1]
        while scope.end <= start and scope.outer:
            scope = scope.outer
        return scope

    def _text(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")

    def _dotted(self, node: Node) -> str:
        """Return a name with dots between its parts, or an empty string if the node is not a name."""
        if node.end_byte - node.start_byte > _MAX_NAME_BYTES:
            return ""
        text = self._text(node)
        if text.isidentifier():
            return text
        text = _normalize(_TYPE_ARGUMENTS.sub("", _TYPE_ARGUMENTS.sub("", text)))
        return text if _DOTTED.fullmatch(text) else ""

    def _type(self, node: Node) -> str:
        """Return the name that a type starts with: `Cart` of `&mut Cart<T>`."""
        text = self._source[node.start_byte : min(node.end_byte, node.start_byte + _MAX_NAME_BYTES)]
        found = _DOTTED.match(_normalize(_TYPE_PREFIX.sub("", text.decode(errors="ignore"))))
        return found[0].rstrip("?!=") if found else ""

    def _line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)


def _normalize(name: str) -> str:
    return _SEPARATOR.sub(".", name).replace("$", "").replace("@", SELF + ".").lstrip(".*& ")


def _defining_node(match: Match) -> Node:
    return (match.get("function") or match.get("class") or match["scope"])[0]


def _outermost_first(match: Match) -> tuple[int, int]:
    node = _defining_node(match)
    return node.start_byte, -node.end_byte


def _declared_name(declarator: Node) -> Node:
    """Unwrap a C function's name from its pointers, parentheses and parameters."""
    while declarator.type.endswith("_declarator") and declarator.named_child_count:
        declarator = declarator.child_by_field_name("declarator") or declarator.named_children[-1]
    return declarator
