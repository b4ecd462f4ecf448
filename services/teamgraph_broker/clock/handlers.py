"""The clock. Every replica runs it, and the log lets each change happen once."""

import time
from dataclasses import replace
from functools import partial

from teamgraph_broker.board import claims, offers
from teamgraph_broker.board.tasks import TASKS
from teamgraph_broker.context import Broker
from teamgraph_broker.debates import phases
from teamgraph_broker.log.project_log import ProjectLog
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.presence.crew import Crew
from teamgraph_broker.reservations import leases
from teamgraph_broker.workflow import requests
from teamgraph_broker.workflow.runs import RUNS
from teamgraph_core.errors import NotFound
from teamgraph_runtime.routes import Routes

routes = Routes[Broker]()

_TICK_S = 1.0
_ROLL_CALL_S = 5.0
_RELOAD_S = 60.0
_LONGEST_PAUSE_S = 30.0


@routes.background
async def follow_every_project(broker: Broker) -> None:
    """Time passes for a project that nobody has called about since this replica started, too."""
    while not broker.runtime.draining.is_set():
        for project in await broker.directory.projects.items():
            await broker.log(project).catch_up()
        await broker.runtime.pause(_RELOAD_S)


@routes.background
async def time_debates(broker: Broker) -> None:
    while not broker.runtime.draining.is_set():
        for log in list(broker.logs.values()):
            phases.keep_time(trial := log.glance())
            if trial.changes():
                await log.update("deadline", phases.keep_time)
        await broker.runtime.pause(_TICK_S)


@routes.background
async def call_the_roll(broker: Broker) -> None:
    """Silence counts only while the broker could have heard: not across its restart, or the machine's sleep."""
    listening_since = last_round = time.time()
    while not broker.runtime.draining.is_set():
        for log in list(broker.logs.values()):
            if time.time() - last_round > _LONGEST_PAUSE_S or not broker.runtime.bus.connection.is_connected:
                listening_since = time.time()
            if _depends_on_presence(log.glance()):
                await _attend(broker, log, has_listened=time.time() - listening_since > broker.settings.lease_s)
            last_round = time.time()
        await broker.runtime.pause(min(_ROLL_CALL_S, broker.settings.lease_s / 4))


def _depends_on_presence(transaction: Transaction) -> bool:
    if transaction.count(leases.RESERVATIONS) or transaction.count(RUNS.open):
        return True
    return any(card.status == "in_progress" or card.skill for card in transaction.all(TASKS.open))


async def _attend(broker: Broker, log: ProjectLog, *, has_listened: bool) -> None:
    try:
        crew = await broker.crew(log.project)
    except NotFound:
        return  # The project was removed.
    await log.update("roll_call", partial(_reassign, crew=crew if has_listened else replace(crew, gone=frozenset())))


def _reassign(transaction: Transaction, crew: Crew) -> None:
    leases.lapse(transaction, crew)
    claims.lapse(transaction, crew)
    offers.offer_ready(transaction, crew)
    requests.redirect(transaction, crew)
