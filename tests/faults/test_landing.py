"""A short run of `python -m tests.faults.landing`."""

from tests.faults.landing import Storm


def test_runs_that_conflict_land_once_each_under_kills(deployment):
    figures = Storm(deployment, seed=1).land_all(2)

    assert figures["findings"] == []
    assert figures["kills"] and figures["returned to the implementer"] == {"conflict": 1}
