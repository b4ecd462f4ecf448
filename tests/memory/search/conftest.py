import pytest

from tests.support.deployment import Deployment


@pytest.fixture(scope="package")
def wordy(tmp_path_factory):
    """A deployment without an embedder, so that a hit is owed to words and the graph. Its memory may be restarted."""
    settings = {"TEAMGRAPH_EMBEDDER": "none"}
    folder = tmp_path_factory.mktemp("wordy")
    with Deployment(folder, "gateway", "broker", "ingestion", together=True, settings=settings) as running:
        running.start("memory")
        yield running


@pytest.fixture
def agent(wordy):
    return wordy.project().agent("dev")
