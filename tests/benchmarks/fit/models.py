"""Fits every part of the search model to the examples."""

from collections import defaultdict

import numpy as np

from tests.benchmarks.fit.regression import fit_logistic, fit_softmax

PRIOR = {
    "in use": 0.5,
    "linked": 0.7,
    "pagerank": 0.3,
    "path in headline": 3.0,
    "traceback": 2.0,
    "quoted message": 3.0,
    **dict.fromkeys(["changelog", "template", "ci", "copy"], -2.0),
    "not source, for a fault": -2.0,
    "asks where": 2.0,
    "work on what is named": 4.0,
    "referenced": 30.0,
    "changed a named file": 3.0,
    "latest": 8.0,
    "in the period": 6.0,
}
"""Where the weight of a feature starts that few examples have, or none. All others start at 0."""
_IMPORTANCE = {"reports": 2.5, "requests": 1.0, "everyday": 0.7, "code": 3.0, "turns": 1.0, "why": 3.0}
"""Of one prompt, so that each set counts about as much as the others."""
_RIDGE = 1.5
_FROM_HISTORY = ["headline in its commits", "changed lately"]
"""These are fitted last, with the other weights fixed, so that a project without commits loses nothing by them."""
_FIXED = 1e9
"""A ridge that holds a weight where it is."""
_LOOKUP, _CHANGE = "to look up", "to change"
_LOOKUP_FREEDOM = 1.0
"""Look-ups share the weights of changes, plus a difference. The greater this is, the more they may differ."""
_NEED_IMPORTANCE = {"everyday": 2.0}
"""Short, vague prompts are the ones that are hard to tell from those that need nothing."""
_NOISE_COST = {"needs files": 2.0, "has a subject": 0.4}
"""How much worse it is to speak in vain than to stay silent in vain."""


def fit_model(rankings, decisions, start=None):
    """Return the weights, by the name of what they score and then by feature."""
    groups = defaultdict(list)
    for each in rankings:
        groups[each.weights_name.replace(_LOOKUP, _CHANGE)].append(each)
    model = {}
    for name, group in groups.items():
        model |= _fit_ranking(name, group, start)
    for name in _NOISE_COST:
        model[name] = _fit_decision(name, [each for each in decisions if each.model == name])
    return {name: {feature: round(float(w), 2) for feature, w in model[name].items()} for name in sorted(model)}


def _fit_ranking(name, rankings, start):
    answered = [each for each in rankings if each.question.relevant.intersection(each.labels)]
    features = list(answered[0].features)
    tables = [np.column_stack([each.features[feature] for feature in features]) for each in answered]
    answers = [np.isin(each.labels, list(each.question.relevant)) for each in answered]
    prior, lookup = _prior(features), name.replace(_CHANGE, _LOOKUP)
    first = np.array(list(start[name].values())) if start else prior
    if lookup != name:
        freedom = [_LOOKUP_FREEDOM if each.weights_name == lookup else 0 for each in answered]
        tables = [np.hstack([table, table * free]) for table, free in zip(tables, freedom, strict=True)]
        difference = (np.array(list(start[lookup].values())) - first) / _LOOKUP_FREEDOM if start else 0 * prior
        prior, first = np.concatenate([prior, 0 * prior]), np.concatenate([first, difference])
    importance, is_added = (
        [_IMPORTANCE[each.set] for each in answered],
        np.resize(np.isin(features, _FROM_HISTORY), len(prior)),
    )
    fitted = fit_softmax([table * ~is_added for table in tables], answers, importance, prior, _RIDGE, first * ~is_added)
    if is_added.any():
        ridge = np.where(is_added, _RIDGE, _FIXED)
        fitted = fit_softmax(tables, answers, importance, fitted, ridge, np.where(is_added, first, fitted))
    shared, difference = fitted[: len(features)], fitted[len(features) :]
    weights = {name: shared} | ({lookup: shared + _LOOKUP_FREEDOM * difference} if lookup != name else {})
    return {each: dict(zip(features, values, strict=True)) for each, values in weights.items()}


def _fit_decision(name, decisions):
    values = np.array([[1, *each.evidence.values()] for each in decisions])
    is_needed = np.array([each.set != "quiet" for each in decisions])
    importance = np.array([_NEED_IMPORTANCE.get(each.set, 1.0) for each in decisions])
    # The quiet prompts are asked of every corpus. Each is balanced by itself, or its size would hint at the answer.
    group = np.array([each.corpus if name == "needs files" else "" for each in decisions])
    for is_of_group in (group == each for each in set(group)):
        needed, quiet = is_of_group & is_needed, is_of_group & ~is_needed
        importance[quiet] = _NOISE_COST[name] * importance[needed].sum() / np.count_nonzero(quiet)
    features = ["intercept", *decisions[0].evidence]
    return dict(zip(features, fit_logistic(values, is_needed, importance, _prior(features), _RIDGE), strict=True))


def _prior(features):
    return np.array([PRIOR.get(feature, 0.0) for feature in features])
