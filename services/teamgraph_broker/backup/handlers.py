"""A log's entries name sequences of their own stream, so what moves between buses is the folded state."""

from functools import partial
from itertools import islice

from teamgraph_broker.context import Broker
from teamgraph_broker.log.project_log import STREAM
from teamgraph_broker.log.state import State, Transaction
from teamgraph_broker.presence.roster import ROSTER, Member
from teamgraph_contracts.archive import Page, Row, Section
from teamgraph_contracts.models import Empty, Model, NoArguments
from teamgraph_contracts.operations.backup import (
    COORDINATION,
    ROSTERS_COMPLETE,
    BackupRead,
    Erase,
    Records,
    RestoreWrite,
    Sections,
)
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.errors import Conflict
from teamgraph_runtime.directory import Grant
from teamgraph_runtime.routes import Call, Routes
from teamgraph_runtime.streams import name_in

routes = Routes[Broker]()


class _Position(Model):
    """A state of several pages is read from a snapshot, which every replica sees alike while the log moves on."""

    snapshot: int
    rows: int


@routes.handle(COORDINATION.sections)
async def sections(broker: Broker, call: Call, request: NoArguments) -> Sections:
    return Sections(sections=[Section(kind="coordination", name=project) for project in await _projects(broker)])


@routes.handle(COORDINATION.read)
async def export(broker: Broker, call: Call, request: BackupRead) -> Records:
    project = request.section.name
    if position := request.position(_Position):
        state = await broker.snapshots.load(project)
        if state is None or state.sequence != position.snapshot:
            raise Conflict(f"The coordination state of {project} moved on too far while it was read.")
        return _page(state, position.rows)
    log = broker.log(project)
    await log.catch_up()
    first = _page(log.state, 0)
    if first.cursor:
        await broker.snapshots.save(project, log.state)
    return first


@routes.handle(COORDINATION.write)
async def load(broker: Broker, call: Call, request: RestoreWrite) -> Empty:
    rows = Page.unpack(request.records).records(Row)

    def rule(transaction: Transaction) -> Empty:
        for each in rows:
            transaction.load(each.table, each.key, each.row)
        return Empty()

    return await broker.log(request.section.name).write(call, rule)


@routes.handle(COORDINATION.erase)
async def erase(broker: Broker, call: Call, request: Erase) -> Empty:
    for project in await _projects(broker):
        if request.project in (None, project):
            await broker.log(project).erase(keep_counters=request.project is None)
    return Empty()


@routes.handle(ROSTERS_COMPLETE)
async def complete_rosters(broker: Broker, call: Call, request: NoArguments) -> Empty:
    grants = (await broker.directory.grants.items()).values()
    for project in (await broker.directory.projects.items()).values():
        holders = [grant for grant in grants if grant.kind == "agent" and grant.project == project.id]
        await broker.log(project.id).update(ROSTERS_COMPLETE.name, partial(_enrol, holders, project.policy))
    return Empty()


async def _projects(broker: Broker) -> list[str]:
    subjects = await broker.runtime.bus.streams.subjects(STREAM)
    return sorted(name_in(subject.rpartition(".")[2]) for subject in subjects)


def _page(state: State, skipped: int) -> Records:
    rows = ((table, key, row) for table, rows in state.tables.items() for key, row in rows.items())
    page = Page()
    for table, key, row in islice(rows, skipped, None):
        if page.is_full:
            return Records.of(page, _Position(snapshot=state.sequence, rows=skipped + len(page.lines)))
        page.add(Row(table=table, key=key, row=row).to_json())
    return Records.of(page)


def _enrol(holders: list[Grant], policy: Policy, transaction: Transaction) -> None:
    for grant in holders:
        if not transaction.has(ROSTER, grant.name):
            role = policy.role_of(grant.name, grant.role)
            member = Member(name=grant.name, role=role, requested_role=grant.role, person=grant.person)
            transaction.put(ROSTER, grant.name, member)
