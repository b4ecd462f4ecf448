"""Answers `code_explore`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import suggest
from teamgraph_contracts.operations.code import CodeExplore, Defined, Explored, Spot
from teamgraph_core.errors import NotFound
from teamgraph_memory.code import usage
from teamgraph_memory.code.members import with_members
from teamgraph_memory.code.naming import candidates, is_test, meant_by
from teamgraph_memory.code.outlines import references_of
from teamgraph_memory.code.resolution import Resolver
from teamgraph_memory.code.view import CodeView, Source
from teamgraph_memory.code.walks import Step, Walker
from teamgraph_memory.store.port import GraphStore, Node

Answer = dict[str, Any]

_CODE_CHARACTERS = 4000
_SUGGESTIONS_FROM = 20_000


async def explore(store: GraphStore, view: CodeView, caller: Caller, request: CodeExplore) -> Explored:
    """Raises NotFound."""
    if not any(view.files()):
        raise NotFound("No code of this project is indexed yet. Run `teamgraph index` in its repository.")
    name = request.target.strip()
    if not name:
        used, imported = await usage.most_used(store, view, caller), await usage.most_imported(store, view)
        return _limited({"most_used": used, "most_imported": imported}, request)
    if target := meant_by(view, name):
        return _limited(await _Inquiry(store, view, caller, target).answer(request), request)
    if not (several := candidates(view, name)):
        raise _unknown(view, name)
    shown = several[: request.limit]
    nodes = await store.get([source.id for source in shown])
    return Explored(
        definitions=[_defined(source, nodes[source.id]) for source in shown if source.id in nodes],
        omitted={"definitions": len(several) - len(shown)} if several != shown else None,
        notices=[f"{len(several)} definitions have that name. Ask again with one, such as {several[0].reference}."],
    )


class _Inquiry:
    def __init__(self, store: GraphStore, view: CodeView, caller: Caller, target: Source) -> None:
        self._store = store
        self._view = view
        self._caller = caller
        self._target = target
        self._whole = with_members(view, target)
        self._walker = Walker(store, view)

    async def answer(self, request: CodeExplore) -> Answer:
        parts = {
            "overview": (self._structure, self._callers, self._callees, self._dependents, self._knowledge),
            "definition": (self._structure,),
            "callers": (self._callers,),
            "callees": (self._callees,),
            "dependents": (self._dependents,),
            "impact": (self._impact, self._knowledge),
        }
        answer = await self._definition(with_code=request.question == "definition")
        for part in parts[request.question]:
            answer |= await part()
        if self._walker.cut_short:
            answer["notices"] = ["The graph goes on beyond what is listed. Ask about one of the farthest entries."]
        return answer

    async def _definition(self, with_code: bool) -> Answer:
        nodes = await self._store.get([self._target.id])
        found = [_defined(self._target, node) for node in nodes.values()]
        if with_code and self._target.symbol:
            chunks = await self._store.find(self._view.project, "Chunk", {"parent": self._target.file.place.file_id})
            found = [each.replace(code=_lines(chunks, each.line or 1, each.end_line or 1)) for each in found]
        return {"definitions": found}

    async def _structure(self) -> Answer:
        members = await self._walker.members(self._target)
        bases = await self._walker.out_of([self._target], "EXTENDS")
        subclasses = await self._walker.into([self._target], "EXTENDS")
        return {
            "members": _spots(members),
            "bases": _spots(bases),
            "subclasses": _spots(subclasses),
            "mentions": _spots(await self._mentions()),
        }

    async def _mentions(self) -> list[Step]:
        if self._target.symbol:
            return await self._walker.out_of([self._target], "MENTIONS")
        outlines = await self._store.get([self._target.file.place.outline_id])
        sections = [id for node in outlines.values() for id in references_of(node).mentions]
        return await self._walker.out_of_nodes(sections, "MENTIONS")

    async def _callers(self) -> Answer:
        steps = self._outside(await self._walker.users(self._whole, "CALLS"))
        return {"callers": _spots(steps, at_call=True)}

    async def _callees(self) -> Answer:
        files, inside = {source.file.place.outline_id: source.file for source in self._whole}, set(self._whole)
        calls = [
            (files[id], call)
            for id, outline in (await self._store.get(list(files))).items()
            for call in references_of(outline).calls
            if Source(files[id], call.caller) in inside
        ]
        resolver = Resolver(self._view)
        return {
            "callees": _spots(self._outside(await self._walker.out_of(self._whole, "CALLS"))),
            "unresolved_calls": sum(resolver.callee(file, call) is None for file, call in calls),
        }

    async def _dependents(self) -> Answer:
        file = Source(self._target.file)
        importers = [step.source.file for step in await self._walker.into([file], "DEPENDS_ON")]
        if not self._target.symbol:
            dependencies = await self._walker.out_of([file], "DEPENDS_ON")
            return {
                "dependents": sorted({each.path for each in importers}),
                "dependencies": sorted({step.source.file.path for step in dependencies}),
            }
        users = [
            step.source.file for step in await self._walker.users(self._whole, "CALLS", "EXTENDS") if not step.guess
        ]
        users += (each for each in importers if any(name.member == self._target.symbol for name in each.imports))
        return {"dependents": sorted({each.path for each in users} - {file.file.path})}

    async def _impact(self) -> Answer:
        reached = await self._walker.impact(self._target)
        direct = await self._dependents()
        paths = [*(reach.step.source.file.path for reach in reached), *direct["dependents"]]
        return {
            "impact": [
                _spot(reach.step).replace(distance=reach.distance, guess=reach.guess or None)
                for reach in reached
                if not is_test(reach.step.source.file.path)
            ],
            "dependents": direct["dependents"],
            "tests": list(dict.fromkeys(filter(is_test, paths))),
        }

    async def _knowledge(self) -> Answer:
        docs = await self._walker.into(self._whole, "MENTIONS")
        return {
            "docs": _spots(step for step in docs if step.node.label == "Chunk"),
            "cited_by": await usage.cited_by(self._store, self._view, self._caller, self._target),
            "edited_with": await usage.edited_with(self._store, self._view, self._caller, self._target),
        }

    def _outside(self, steps: Sequence[Step]) -> list[Step]:
        """Calls between the target's own parts are not news. A function's recursion is."""
        inside, is_function = set(self._whole), self._target.label == "Function"
        recursion = (self._target.id, self._target.id) if is_function else None
        return [
            step for step in steps if step.source not in inside or (step.edge.source, step.edge.target) == recursion
        ]


def _spot(step: Step, at_call: bool = False) -> Spot:
    return Spot(
        path=step.source.file.path,
        name=step.source.symbol or step.node.props.get("title"),
        line=step.edge.props.get("line") if at_call else step.node.props.get("start_line"),
        guess=step.guess or None,
    )


def _spots(steps: Iterable[Step], at_call: bool = False) -> list[Spot]:
    """One for each node. Steps come surest first."""
    spots: dict[str, Spot] = {}
    for step in steps:
        spots.setdefault(step.node.id, _spot(step, at_call))
    return list(spots.values())


def _defined(source: Source, node: Node) -> Defined:
    return Defined(
        path=source.file.path,
        name=source.symbol or None,
        kind=source.label.lower(),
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


def _limited(answer: Answer, request: CodeExplore) -> Explored:
    shown, omitted = {}, {}
    for name, value in answer.items():
        if isinstance(value, list | Counter) and len(value) > request.limit:
            omitted[name] = len(value) - request.limit
        if isinstance(value, Counter):
            value = dict(sorted(value.items(), key=lambda item: (-item[1], item[0]))[: request.limit])
        # An empty list is left out, unless it is the answer to the question.
        if value or name == request.question:
            shown[name] = value[: request.limit] if isinstance(value, list) else value
    return Explored(**shown, omitted=omitted or None)


def _unknown(view: CodeView, name: str) -> NotFound:
    known = {each for file in view.files() for each in (file.path, *file.definitions, *_short_names(file.definitions))}
    close = suggest(name, sorted(known, key=lambda each: abs(len(each) - len(name)))[:_SUGGESTIONS_FROM])
    return NotFound(
        f"No indexed file or symbol is called {name[:200]!r}.{close} "
        "The graph has files, types and functions: use memory_search for a constant, a folder or other words. "
        "If the code is new, run `teamgraph index`."
    )


def _short_names(qualified: Iterable[str]) -> list[str]:
    return [name.rpartition(".")[2] for name in qualified]
