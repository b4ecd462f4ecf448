"""The two fitting methods: Newton's, on a softmax over each prompt's candidates, and on a logistic regression."""

import numpy as np

_MOST_STEPS = 30
_LONGEST_STEP, _SETTLED = 2.0, 0.005


def fit_softmax(tables, answers, importance, prior, ridge, start=None):
    """Return the weights that give the right rows of each table the most probability. `ridge` pulls them to `prior`."""
    sizes = list(map(len, tables))
    values, table_of, firsts = (
        np.concatenate(tables),
        np.repeat(np.arange(len(sizes)), sizes),
        np.cumsum([0, *sizes[:-1]]),
    )
    wanted, importance = np.concatenate([each / each.sum() for each in answers]), np.asarray(importance)

    def derivatives(weights):
        odds = values @ weights
        chances = np.exp(odds - np.maximum.reduceat(odds, firsts)[table_of])
        chances /= np.add.reduceat(chances, firsts)[table_of]
        means = np.add.reduceat(values * chances[:, None], firsts)
        gradient = values.T @ ((chances - wanted) * importance[table_of])
        return gradient, (values.T * (chances * importance[table_of])) @ values - (means.T * importance) @ means

    return _minimise(derivatives, prior, ridge, start)


def fit_logistic(values, answers, importance, prior, ridge):
    """Return the weights of the columns, of which one should be all ones."""

    def derivatives(weights):
        chances = 1 / (1 + np.exp(-values @ weights))
        return values.T @ ((chances - answers) * importance), (
            values.T * (chances * (1 - chances) * importance)
        ) @ values

    return _minimise(derivatives, prior, ridge, None)


def _minimise(derivatives, prior, ridge, start):
    weights = np.array(prior if start is None else start, float)
    for _ in range(_MOST_STEPS):
        gradient, hessian = derivatives(weights)
        step = np.linalg.solve(hessian + ridge * np.eye(len(weights)), gradient + ridge * (weights - prior))
        length = np.abs(step).max()
        weights -= step * min(1, _LONGEST_STEP / (length or 1))
        if length < _SETTLED:
            break
    return weights
