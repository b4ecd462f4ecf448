import pytest

from tests.benchmarks.metrics import ndcg, recall


def test_ndcg_counts_each_file_once_and_discounts_by_place():
    assert ndcg(["a", "a", "b"], {"a", "b"}) == 1
    assert ndcg(["x", "x", "y", "a"], {"a"}) == pytest.approx(0.5)
    assert ndcg([*"0123456789", "a"], {"a"}) == 0


def test_recall_looks_at_ten_distinct_turns():
    assert recall([*"0012345678", "a", "b"], {"a", "b"}) == 0.5
