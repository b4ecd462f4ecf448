"""The vector worker, and its part of `status`."""

from functools import cache

from teamgraph_contracts.operations.status import Report
from teamgraph_embeddings.embedder import open_embedder
from teamgraph_embeddings.settings import choose
from teamgraph_ingestion.context import Ingestion
from teamgraph_ingestion.vectors.ledger import Ledger
from teamgraph_ingestion.vectors.worker import Worker, ledgers
from teamgraph_runtime.routes import Routes

routes = Routes[Ingestion]()
_choice = cache(choose)


@routes.background
async def make_vectors(ingestion: Ingestion) -> None:
    async with open_embedder() as embedder:
        if embedder:
            await Worker(ingestion.runtime, embedder).run()


@routes.report
async def report_backlog(ingestion: Ingestion) -> Report:
    if _choice().kind == "none":
        return Report()
    return (await ledgers(ingestion.runtime).get(_choice().space) or Ledger()).report()
