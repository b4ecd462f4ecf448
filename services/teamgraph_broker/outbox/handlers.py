import logging

from teamgraph_broker.context import Broker
from teamgraph_broker.outbox.delivery import OUTBOX, deliver
from teamgraph_contracts.operations.status import Report
from teamgraph_core.errors import TeamgraphError, Unavailable
from teamgraph_runtime.routes import Routes

logger = logging.getLogger(__name__)
routes = Routes[Broker]()

_INTERVAL_S = 2.0


@routes.background
async def relay(broker: Broker) -> None:
    while not broker.runtime.draining.is_set():
        for project, key in _pending(broker):
            try:
                await deliver(broker.runtime.bus, broker.log(project), key)
            except Unavailable:
                break
            except TeamgraphError as error:
                logger.warning("%s of project %s is not in memory yet: %s", key, project, error.message)
        await broker.runtime.pause(_INTERVAL_S)


@routes.report
async def report(broker: Broker) -> Report:
    return Report(figures={"outbox_waiting": len(_pending(broker))})


def _pending(broker: Broker) -> list[tuple[str, str]]:
    return [(project, key) for project, log in broker.logs.items() for key in log.peek().keys(OUTBOX)]
