"""Keeps trying what is in the outboxes."""

import logging

from teamgraph_broker.context import Broker
from teamgraph_broker.outbox.delivery import deliver
from teamgraph_broker.outbox.parcels import OUTBOX
from teamgraph_contracts.operations.status import Report
from teamgraph_core.errors import TeamgraphError, Unavailable
from teamgraph_runtime.routes import Routes

log = logging.getLogger(__name__)
routes = Routes[Broker]()

_PAUSE_S = 2.0


@routes.background
async def relay(broker: Broker) -> None:
    while not broker.runtime.draining.is_set():
        for project, name in _waiting(broker):
            try:
                await deliver(broker, project, name)
            except Unavailable:
                break
            except TeamgraphError as error:
                log.warning("%s of project %s is not in memory yet: %s", name, project, error.message)
        await broker.runtime.pause(_PAUSE_S)


@routes.report
async def report(broker: Broker) -> Report:
    return Report(figures={"outbox_waiting": len(_waiting(broker))})


def _waiting(broker: Broker) -> list[tuple[str, str]]:
    return [(project, name) for project, each in broker.logs.items() for name in each.glance().keys(OUTBOX)]
