import numpy as np

from teamgraph_embeddings import distillation


def test_rounding_differences_between_machines_do_not_turn_the_whitened_table():
    # With variances this alike, PCA would choose other axes after the slightest change.
    random = np.random.default_rng(1)
    table = np.linalg.qr(random.standard_normal((2000, 16)))[0].astype(np.float32) * 45 + 3
    here, there = (distillation.whiten(table + random.normal(0, 0.01, table.shape).astype("f4")) for _ in range(2))
    np.testing.assert_allclose(here, there, atol=0.1)


def test_whitening_removes_the_mean_and_evens_the_variances():
    table = np.random.default_rng(1).standard_normal((2000, 3)) @ [[3, 1, 0], [0, 2, 0], [0, 1, 1]] + 5
    whitened = distillation.whiten(table.astype(np.float32))
    np.testing.assert_allclose(whitened.T @ whitened / len(table), np.eye(3), atol=0.1)
