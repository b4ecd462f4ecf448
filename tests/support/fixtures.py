"""Deployments that the whole run shares. Tests keep apart by each making a project of its own."""

import pytest

from tests.support.deployment import Deployment
from tests.support.knowledge import own_knowledge


@pytest.fixture(scope="session")
def deployment(tmp_path_factory):
    """Every service, on SQLite, with the default embedder."""
    with Deployment(tmp_path_factory.mktemp("sqlite"), together=True) as running:
        yield running


@pytest.fixture(scope="session")
def neo4j_deployment(tmp_path_factory, neo4j_server):
    neo4j_server.unbind()
    with Deployment(tmp_path_factory.mktemp("on-neo4j"), together=True, settings=neo4j_server.env) as running:
        yield running


@pytest.fixture(params=["sqlite", "neo4j"])
def each_store(request):
    """The test runs twice, with the shared deployment on each store."""
    return request.getfixturevalue("deployment" if request.param == "sqlite" else "neo4j_deployment")


@pytest.fixture
def project(deployment):
    return deployment.project()


@pytest.fixture
def no_knowledge_left(deployment):
    """For a test that records decisions or rules on the shared deployment, where they span projects."""
    with own_knowledge(deployment):
        yield
