import pytest

from teamgraph_embeddings.port import Calibration


def test_scaling_puts_unrelated_at_0_and_related_at_1():
    assert Calibration(0.6, 0.8).scale([0.5, 0.6, 0.7, 0.8, 0.9]) == pytest.approx([-0.5, 0, 0.5, 1, 1.5], abs=1e-5)


def test_a_model_that_tells_nothing_apart_gets_low_values():
    assert Calibration(0.3, 0.3).scale([0.3, 0.31]) == pytest.approx([0, 0.1], abs=1e-5)
