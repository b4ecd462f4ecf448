"""How `make test` shares the tests among its workers: a file stays together, and the long ones begin first."""

import pytest

_NEEDS_NEO4J = {"neo4j_server", "neo4j_deployment", "each_store"}
_NEO4J_GROUP = "on-neo4j"
# The store's own tests change the schema, so they come before any deployment runs on that server.
_STORE = "tests/memory/store/"
_LONGEST_FIRST = (
    _STORE,
    "tests/deploy/test_cluster.py",
    "tests/formats/",
    "tests/experts/",
    "tests/broker/test_races_and_kills.py",
    "tests/gateway/",
    "tests/deploy/",
    "tests/hook/test_never_blocks.py",
    "tests/clients/",
    "tests/faults/",
    "tests/e2e/",
    "tests/examples/",
    "tests/docs/test_examples.py",
    "tests/cli/",
    "tests/maintenance/",
)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    # Neo4j takes 25 s of CPU to start and warm up, so one worker takes every file that uses the shared one.
    on_neo4j = {item.path for item in items if _needs_neo4j(item)}
    for item in items:
        group = _NEO4J_GROUP if item.path in on_neo4j else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(group))
    items.sort(key=_place)


def _needs_neo4j(item):
    return item.nodeid.startswith(_STORE) or _NEEDS_NEO4J & set(item.fixturenames)


def _place(item):
    return next(
        (place for place, start in enumerate(_LONGEST_FIRST) if item.nodeid.startswith(start)), len(_LONGEST_FIRST)
    )
