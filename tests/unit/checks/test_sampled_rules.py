import pytest

from tests.benchmarks.rules.sampled import CASES, misjudged

CHECKED = [row for row, case in CASES.items() if "gap" not in case and "needs" not in case]


@pytest.mark.parametrize("row", CHECKED)
def test_a_sampled_rule_tells_its_breaches_from_their_harmless_twins(row):
    assert CASES[row]["bad"] and CASES[row]["good"]
    assert misjudged(CASES[row]) == []
