"""Exports and imports the state and not the log, whose entries refer to sequence numbers of their own stream."""

from itertools import islice

from teamgraph_broker.context import Broker
from teamgraph_broker.log.project_log import STREAM
from teamgraph_broker.log.state import State, Transaction
from teamgraph_broker.presence.roster import ROSTER, Member
from teamgraph_contracts.archive import Page, Row, Section
from teamgraph_contracts.models import Empty, Model, NoArguments
from teamgraph_contracts.operations import backup as api
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.errors import Conflict
from teamgraph_runtime.directory import Grant
from teamgraph_runtime.routes import Call, Routes
from teamgraph_runtime.streams import from_subject_token

routes = Routes[Broker]()


class _Cursor(Model):
    """A state of several pages is read from a snapshot, which every replica sees alike while the log moves on."""

    snapshot: int
    rows: int


@routes.handle(api.COORDINATION.sections)
async def sections(broker: Broker, call: Call, request: NoArguments) -> api.Sections:
    return api.Sections(sections=[Section(kind="coordination", name=project) for project in await _projects(broker)])


@routes.handle(api.COORDINATION.read)
async def export(broker: Broker, call: Call, request: api.BackupRead) -> api.Records:
    project = request.section.name
    if cursor := request.position(_Cursor):
        state = await broker.snapshots.load(project)
        if state is None or state.sequence != cursor.snapshot:
            raise Conflict(f"The coordination state of {project} moved on too far while it was read.")
        return _page(state, cursor.rows)
    log = broker.log(project)
    await log.catch_up()
    first = _page(log.state, 0)
    if first.cursor:
        await broker.snapshots.save(project, log.state)
    return first


@routes.handle(api.COORDINATION.write)
async def restore(broker: Broker, call: Call, request: api.RestoreWrite) -> Empty:
    rows = Page.unpack(request.records).records(Row)

    def rule(tx: Transaction) -> Empty:
        for row in rows:
            tx.put_row(row.table, row.key, row.row)
        return Empty()

    return await broker.log(request.section.name).write(call, rule)


@routes.handle(api.COORDINATION.erase)
async def erase(broker: Broker, call: Call, request: api.Erase) -> Empty:
    for project in await _projects(broker):
        if request.project in (None, project):
            await broker.log(project).erase(keep_counters=request.project is None)
    return Empty()


@routes.handle(api.ROSTERS_COMPLETE)
async def complete_rosters(broker: Broker, call: Call, request: NoArguments) -> Empty:
    grants = (await broker.directory.grants.items()).values()
    for project in (await broker.directory.projects.items()).values():
        agents = [grant for grant in grants if grant.kind == "agent" and grant.project == project.id]
        await broker.log(project.id).update(call.operation.name, _add_missing_members, agents, project.policy)
    return Empty()


async def _projects(broker: Broker) -> list[str]:
    subjects = await broker.runtime.bus.streams.subjects(STREAM)
    return sorted(from_subject_token(subject.rpartition(".")[2]) for subject in subjects)


def _page(state: State, offset: int) -> api.Records:
    rows = ((table, key, row) for table, rows in state.tables.items() for key, row in rows.items())
    page = Page()
    for table, key, row in islice(rows, offset, None):
        if page.is_full:
            return api.Records.of(page, _Cursor(snapshot=state.sequence, rows=offset + len(page.lines)))
        page.add(Row(table=table, key=key, row=row).to_json())
    return api.Records.of(page)


def _add_missing_members(tx: Transaction, grants: list[Grant], policy: Policy) -> None:
    for grant in grants:
        if not tx.has(ROSTER, grant.name):
            role = policy.role_of(grant.name, grant.role)
            member = Member(name=grant.name, role=role, requested_role=grant.role, person=grant.person)
            tx.put(ROSTER, grant.name, member)
