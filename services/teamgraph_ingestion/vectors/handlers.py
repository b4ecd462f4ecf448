"""The vector worker, and its part of `status`."""

from functools import cache

from teamgraph_contracts.operations.status import Report
from teamgraph_embeddings.embedder import open_embedder
from teamgraph_embeddings.port import each_model
from teamgraph_embeddings.settings import choose
from teamgraph_ingestion.context import Ingestion
from teamgraph_ingestion.vectors.ledger import Ledger, report
from teamgraph_ingestion.vectors.worker import Worker, ledgers
from teamgraph_runtime.routes import Routes
from teamgraph_runtime.settings import cache_folder
from teamgraph_runtime.tasks import run_together

routes = Routes[Ingestion]()
_choice = cache(choose)


@routes.background
async def make_vectors(ingestion: Ingestion) -> None:
    async with open_embedder(cache_folder()) as embedder:
        if embedder:
            # Each model has a worker of its own, so notes never wait for files.
            await run_together(*(Worker(ingestion.runtime, model).run() for model in each_model(embedder)))


@routes.report
async def report_backlog(ingestion: Ingestion) -> Report:
    if _choice().kind == "none":
        return Report()
    spaces = dict.fromkeys([_choice().space, _choice().file_space])
    return report([await ledgers(ingestion.runtime).get(space) or Ledger() for space in spaces])
