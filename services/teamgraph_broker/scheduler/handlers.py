"""Every replica runs these jobs, and the log ensures that each change is made once."""

import time
from dataclasses import replace

from teamgraph_broker.board import claims, offers
from teamgraph_broker.board.records import TASKS
from teamgraph_broker.context import Broker
from teamgraph_broker.debates import phases
from teamgraph_broker.log.project_log import ProjectLog
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.presence.roster import TeamState
from teamgraph_broker.reservations import rules as reservations
from teamgraph_broker.workflow import requests
from teamgraph_broker.workflow.records import RUNS
from teamgraph_core.errors import NotFound
from teamgraph_runtime.routes import Routes

routes = Routes[Broker]()

_DEADLINE_INTERVAL_S = 1.0
_LEASE_INTERVAL_S = 5.0
_RELOAD_INTERVAL_S = 60.0
_MAX_GAP_S = 30.0


@routes.background
async def load_every_project(broker: Broker) -> None:
    """Load the logs, so that the other jobs also cover projects that nobody has called this replica about."""
    while not broker.runtime.draining.is_set():
        for project in await broker.directory.projects.items():
            await broker.log(project).catch_up()
        await broker.runtime.pause(_RELOAD_INTERVAL_S)


@routes.background
async def enforce_debate_deadlines(broker: Broker) -> None:
    async for log in broker.poll_logs(_DEADLINE_INTERVAL_S):
        phases.enforce_deadlines(dry_run := log.peek())
        if dry_run.changes():
            await log.update("deadline", phases.enforce_deadlines)


@routes.background
async def expire_leases(broker: Broker) -> None:
    """Missed heartbeats count only while the broker could receive them: not across its restart or a machine's sleep."""
    listening_since = last_check = time.time()
    async for log in broker.poll_logs(min(_LEASE_INTERVAL_S, broker.settings.lease_s / 4)):
        if time.time() - last_check > _MAX_GAP_S or not broker.runtime.bus.connection.is_connected:
            listening_since = time.time()
        if _depends_on_presence(log.peek()):
            await _check_presence(broker, log, may_expire=time.time() - listening_since > broker.settings.lease_s)
        last_check = time.time()


def _depends_on_presence(tx: Transaction) -> bool:
    if tx.count(reservations.RESERVATIONS) or tx.count(RUNS.open):
        return True
    return any(task.status == "in_progress" or task.skill for task in tx.all(TASKS.open))


async def _check_presence(broker: Broker, log: ProjectLog, *, may_expire: bool) -> None:
    try:
        team = await broker.team_state(log.project)
    except NotFound:
        return  # The project was removed.
    await log.update("roll_call", _reassign, team if may_expire else replace(team, expired=frozenset()))


def _reassign(tx: Transaction, team: TeamState) -> None:
    reservations.expire(tx, team)
    claims.expire(tx, team)
    offers.offer_ready(tx, team)
    requests.redirect(tx, team)
