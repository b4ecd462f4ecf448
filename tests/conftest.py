"""Every test runs in a scratch home, without the settings of whoever runs it."""

import pytest

from tests.support.scratch import scratch_home

pytest_plugins = ["tests.support.fixtures", "tests.support.neo4j", "tests.support.scheduling"]


@pytest.fixture(scope="session", autouse=True)
def scratch_environment(tmp_path_factory):
    with scratch_home(tmp_path_factory.mktemp("home")):
        yield
