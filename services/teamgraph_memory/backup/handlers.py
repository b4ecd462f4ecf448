"""The operations that export and import partitions."""

from teamgraph_contracts.archive import Entity, Page, Section
from teamgraph_contracts.models import Empty, NoArguments
from teamgraph_contracts.operations.backup import GRAPH, BackupRead, Records, RestoreWrite, Sections
from teamgraph_core.errors import Conflict
from teamgraph_memory.backup.export import Position, read_page
from teamgraph_memory.context import Memory
from teamgraph_memory.store.port import Commit, CursorExpired, Edge, Node, Vector
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()


@routes.handle(GRAPH.sections)
async def sections(memory: Memory, call: Call, request: NoArguments) -> Sections:
    return Sections(sections=[Section(kind="graph", name=name) for name in await memory.store.partitions()])


@routes.handle(GRAPH.read)
async def export(memory: Memory, call: Call, request: BackupRead) -> Records:
    partition = request.section.name
    try:
        return Records.of(*await read_page(memory.store, partition, request.position(Position) or Position()))
    except CursorExpired:
        raise Conflict(f"The graph of {partition} was replaced while it was read.") from None


@routes.handle(GRAPH.write)
async def load(memory: Memory, call: Call, request: RestoreWrite) -> Empty:
    entities = Page.unpack(request.records).records(Entity)
    await memory.store.commit(
        Commit(
            request.section.name,
            nodes=[Node(each.id, each.label, each.properties or {}) for each in entities if each.label],
            edges=[
                Edge(each.id, link.type, link.target, link.properties or {})
                for each in entities
                for link in each.edges or ()
            ],
            vectors=[Vector(each.id, v.model, v.digest, v.values) for each in entities if (v := each.vector)],
        )
    )
    return Empty()
