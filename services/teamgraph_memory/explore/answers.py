"""Answers `code_explore`."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial
from typing import Any

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import suggest
from teamgraph_contracts.operations.code import CodeExplore, CodeLocation, DefinitionSite, Explored
from teamgraph_core.errors import NotFound
from teamgraph_memory.code import usage
from teamgraph_memory.code.members import with_members
from teamgraph_memory.code.names import candidates, resolve_name
from teamgraph_memory.code.outlines import references_of
from teamgraph_memory.code.resolution import Resolver
from teamgraph_memory.code.traversal import MAX_EDGES, Neighbour, Traversal, target_ids
from teamgraph_memory.code.view import CodeView, Entity
from teamgraph_memory.explore.cochange import co_changes
from teamgraph_memory.explore.history import history_of, renamed_file
from teamgraph_memory.history.log import CommitLog
from teamgraph_memory.index.roles import is_test
from teamgraph_memory.store.port import GraphStore, Node

Answer = dict[str, Any]

_CODE_CHARACTERS = 4000
_MAX_SUGGESTION_CANDIDATES = 20_000


async def explore(store: GraphStore, view: CodeView, log: CommitLog, caller: Caller, request: CodeExplore) -> Explored:
    """Answer a question about a file or symbol. Raises NotFound."""
    if not any(view.files()):
        raise NotFound("No code of this project is indexed yet. Run `teamgraph index` in its repository.")
    name = request.target.strip()
    if not name:
        used, imported = await usage.most_used(store, view, caller), await usage.most_imported(store, view)
        return _apply_limit({"most_used": used, "most_imported": imported}, request.limit)
    if target := resolve_name(view, name):
        answer = await _Explorer(store, view, log, caller, target).answer(request)
        return _apply_limit(answer, request.limit, request.question)
    if not (several := candidates(view, name)):
        if request.question == "history" and (path := renamed_file(log, view, name)):
            explored = await explore(store, view, log, caller, request.replace(target=path))
            return explored.replace(notices=[f"{name} is now {path}.", *(explored.notices or ())])
        raise _not_found(view, name)
    shown = several[: request.limit]
    nodes = await store.get([entity.id for entity in shown])
    return Explored(
        definitions=[_definition_site(entity, nodes[entity.id]) for entity in shown if entity.id in nodes],
        omitted={"definitions": len(several) - len(shown)} if several != shown else None,
        notices=[f"{len(several)} definitions have that name. Ask again with one, such as {several[0].reference}."],
    )


async def related_files(
    store: GraphStore, view: CodeView, log: CommitLog | None, caller: Caller, path: str, limit: int
) -> Explored:
    """Return a file's `dependents`, `docs`, `edited_with` and `changes_with`, or nothing if it is not indexed."""
    if not (file := view.entity(path)):
        return Explored()
    related = await _related(store, view, caller, file)
    return _apply_limit(related | {"changes_with": co_changes(log, path, view.has_file) if log else []}, limit)


async def _related(store: GraphStore, view: CodeView, caller: Caller, target: Entity) -> Answer:
    """Find the docs that mention the target, and the files that import its file or were edited with it.

    A hook waits for this at each first read, so it takes one query, and two more at most if there are docs or edits.
    """
    mentionable = set(target_ids(with_members(view, target)))
    ids = list(mentionable.union(target_ids([Entity(target.file)])))
    edges = await store.edges(ids, "in", ("DEPENDS_ON", "MENTIONS", "EDITED"), limit=3 * MAX_EDGES)
    importers = (view.places.get(edge.source) for edge in edges if edge.type == "DEPENDS_ON")
    editors = {edge.source for edge in edges if edge.type == "EDITED"}
    chunks = {edge.source for edge in edges if edge.type == "MENTIONS" and edge.target in mentionable}
    nodes = await usage.readable_nodes(store, caller, editors | {id for id in chunks if id.startswith("chunk-")})
    docs = [
        CodeLocation(path=node.props["path"], name=node.props.get("title"), line=node.props.get("start_line"))
        for node in nodes
        if node.id in chunks and view.shows(view.places.get(node.props.get("parent", "")))
    ]
    sessions = [node for node in nodes if node.id in editors]
    return {
        "dependents": sorted({place.path for place in importers if place and view.shows(place)}),
        "docs": sorted(docs, key=lambda doc: (doc.path, doc.line or 0)),
        "edited_with": await usage.edited_with(store, view, target.file.path, sessions),
    }


class _Explorer:
    def __init__(self, store: GraphStore, view: CodeView, log: CommitLog, caller: Caller, target: Entity) -> None:
        self._store = store
        self._view = view
        self._log = log
        self._caller = caller
        self._target = target
        self._scope = with_members(view, target)
        self._traversal = Traversal(store, view)

    async def answer(self, request: CodeExplore) -> Answer:
        parts: dict[str, Sequence[Callable[[], Awaitable[Answer]]]] = {
            "overview": (self._structure, self._callers, self._callees, self._dependents, self._knowledge),
            "definition": (self._structure,),
            "callers": (self._callers,),
            "callees": (self._callees,),
            "dependents": (self._dependents,),
            "impact": (self._impact, self._knowledge),
            "history": (partial(self._history, request.limit),),
        }
        answer = await self._definition(with_code=request.question == "definition")
        for part in parts[request.question]:
            answer |= await part()
        if self._traversal.truncated:
            answer["notices"] = ["The graph goes on beyond what is listed. Ask about one of the farthest entries."]
        return answer

    async def _definition(self, with_code: bool) -> Answer:
        nodes = await self._store.get([self._target.id])
        found = [_definition_site(self._target, node) for node in nodes.values()]
        if with_code and self._target.symbol:
            chunks = await self._store.find(self._view.project, "Chunk", {"parent": self._target.file.place.file_id})
            found = [each.replace(code=_lines(chunks, each.line or 1, each.end_line or 1)) for each in found]
        return {"definitions": found}

    async def _structure(self) -> Answer:
        members = await self._traversal.members(self._target)
        bases = await self._traversal.outgoing([self._target], "EXTENDS")
        subclasses = await self._traversal.incoming([self._target], "EXTENDS")
        return {
            "members": _locations(members),
            "bases": _locations(bases),
            "subclasses": _locations(subclasses),
            "mentions": _locations(await self._mentions()),
        }

    async def _mentions(self) -> list[Neighbour]:
        if self._target.symbol:
            return await self._traversal.outgoing([self._target], "MENTIONS")
        outlines = await self._store.get([self._target.file.place.outline_id])
        sections = [id for node in outlines.values() for id in references_of(node).mentions]
        return await self._traversal.outgoing_from_ids(sections, "MENTIONS")

    async def _callers(self) -> Answer:
        neighbours = self._outside(await self._traversal.users(self._scope, "CALLS"))
        return {"callers": _locations(neighbours, at_call=True)}

    async def _callees(self) -> Answer:
        files = {entity.file.place.outline_id: entity.file for entity in self._scope}
        inside = set(self._scope)
        calls = [
            (files[id], call)
            for id, outline in (await self._store.get(list(files))).items()
            for call in references_of(outline).calls
            if Entity(files[id], call.caller) in inside
        ]
        resolver = Resolver(self._view)
        return {
            "callees": _locations(self._outside(await self._traversal.outgoing(self._scope, "CALLS"))),
            "unresolved_calls": [resolver.callee(file, call) for file, call in calls].count(None),
        }

    async def _dependents(self) -> Answer:
        file = Entity(self._target.file)
        importers = [each.entity.file for each in await self._traversal.incoming([file], "DEPENDS_ON")]
        if not self._target.symbol:
            dependencies = await self._traversal.outgoing([file], "DEPENDS_ON")
            return {
                "dependents": sorted({each.path for each in importers}),
                "dependencies": sorted({each.entity.file.path for each in dependencies}),
            }
        users = await self._traversal.users(self._scope, "CALLS", "EXTENDS")
        files = [each.entity.file for each in users if not each.guess]
        files += (each for each in importers if any(name.member == self._target.symbol for name in each.imports))
        return {"dependents": sorted({each.path for each in files} - {file.file.path})}

    async def _impact(self) -> Answer:
        reached = await self._traversal.impact(self._target)
        direct = await self._dependents()
        paths = [*(each.neighbour.entity.file.path for each in reached), *direct["dependents"]]
        return {
            "impact": [
                _location(each.neighbour).replace(distance=each.distance, guess=each.guess or None)
                for each in reached
                if not is_test(each.neighbour.entity.file.path)
            ],
            "dependents": direct["dependents"],
            "tests": list(dict.fromkeys(filter(is_test, paths))),
        }

    async def _knowledge(self) -> Answer:
        related = await _related(self._store, self._view, self._caller, self._target)
        cited_by = await usage.cited_by(self._store, self._view, self._caller, self._target)
        return {
            "docs": related["docs"],
            "cited_by": cited_by,
            "edited_with": related["edited_with"],
            "changes_with": co_changes(self._log, self._target.file.path, self._view.has_file),
        }

    async def _history(self, limit: int) -> Answer:
        return history_of(self._log, self._view, self._target, limit)

    def _outside(self, neighbours: Sequence[Neighbour]) -> list[Neighbour]:
        """Drop the calls between the target's own members, but keep a function's recursion."""
        inside, is_function = set(self._scope), self._target.label == "Function"
        recursion = (self._target.id, self._target.id) if is_function else None
        return [
            each
            for each in neighbours
            if each.entity not in inside or (each.edge.source, each.edge.target) == recursion
        ]


def _location(neighbour: Neighbour, at_call: bool = False) -> CodeLocation:
    return CodeLocation(
        path=neighbour.entity.file.path,
        name=neighbour.entity.symbol or neighbour.node.props.get("title"),
        line=neighbour.edge.props.get("line") if at_call else neighbour.node.props.get("start_line"),
        guess=neighbour.guess or None,
    )


def _locations(neighbours: Iterable[Neighbour], at_call: bool = False) -> list[CodeLocation]:
    """Return one location for each node, from its first neighbour."""
    locations: dict[str, CodeLocation] = {}
    for neighbour in neighbours:
        locations.setdefault(neighbour.node.id, _location(neighbour, at_call))
    return list(locations.values())


def _definition_site(entity: Entity, node: Node) -> DefinitionSite:
    return DefinitionSite(
        path=entity.file.path,
        name=entity.symbol or None,
        kind=entity.label.lower(),
        line=node.props.get("start_line"),
        end_line=node.props.get("end_line"),
        signature=node.props.get("signature"),
    )


def _lines(chunks: Iterable[Node], first: int, last: int) -> str:
    lines = {
        number: line
        for chunk in chunks
        for number, line in enumerate(chunk.props["text"].split("\n"), chunk.props["start_line"])
    }
    text = "\n".join(lines.get(number, "") for number in range(first, last + 1))
    return text if len(text) <= _CODE_CHARACTERS else text[:_CODE_CHARACTERS] + "\n[cut: read the file for the rest]"


def _apply_limit(answer: Answer, limit: int, question: str = "") -> Explored:
    shown, omitted = {"notices": answer.pop("notices", None) or None}, {}
    for name, value in answer.items():
        if isinstance(value, list | Counter) and len(value) > limit:
            omitted[name] = len(value) - limit
        if isinstance(value, Counter):
            value = dict(sorted(value.items(), key=lambda item: (-item[1], item[0]))[:limit])
        # An empty list is left out, unless it is the answer to the question.
        if value or name == question:
            shown[name] = value[:limit] if isinstance(value, list) else value
    return Explored(**shown, omitted=omitted or None)


def _not_found(view: CodeView, name: str) -> NotFound:
    known = {each for file in view.files() for each in (file.path, *file.definitions, *_short_names(file.definitions))}
    close = suggest(name, sorted(known, key=lambda each: abs(len(each) - len(name)))[:_MAX_SUGGESTION_CANDIDATES])
    return NotFound(
        f"No indexed file or symbol is called {name[:200]!r}.{close} "
        "The graph has files, types and functions: use memory_search for a constant, a folder or other words. "
        "If the code is new, run `teamgraph index`."
    )


def _short_names(qualified: Iterable[str]) -> list[str]:
    return [name.rpartition(".")[2] for name in qualified]
