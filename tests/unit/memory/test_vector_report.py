from types import SimpleNamespace

from teamgraph_memory.index.vectors import backlog_report


def test_status_adds_up_both_backlogs_and_tells_of_a_shared_outage_once():
    workers = [SimpleNamespace(backlog=backlog, failures={}, outage="No network.") for backlog in (2, 40)]

    status = backlog_report(workers)

    assert status.figures["vector_backlog"] == 42
    assert status.notices[1:] == ["no vectors are being made: No network."]
