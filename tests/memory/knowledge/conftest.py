import pytest

from tests.support.knowledge import own_knowledge


@pytest.fixture
def project(deployment):
    with own_knowledge(deployment):
        yield deployment.project()


@pytest.fixture
def dev(project):
    return project.agent("dev")
