"""Scores the examples in this process, as `make eval` does through the API."""

from collections import defaultdict

import numpy as np

from teamgraph_memory.search.model import probability
from tests.benchmarks.metrics import all_within, any_within, ndcg, recall

_METRICS = {
    "reports": {"Acc@1": lambda *both: all_within(1, *both), "Acc@5": lambda *both: all_within(5, *both)},
    "requests": {"hit@5": lambda *both: any_within(5, *both)},
    "everyday": {"hit@3": lambda *both: any_within(3, *both)},
    "why": {"hit@1": lambda *both: any_within(1, *both), "hit@5": lambda *both: any_within(5, *both)},
    "code": {"NDCG@10": ndcg},
    "turns": {"recall@10": recall},
}


def figures(rankings, decisions, model_for):
    """Return the mean of each measure. `model_for(corpus)` gives the weights with which to score that corpus."""
    scores = defaultdict(list)
    for each in (ranking for ranking in rankings if not ranking.weights_name.startswith("notes")):
        weights = model_for(each.corpus)[each.weights_name]
        odds = sum(weights[name] * values for name, values in each.features.items())
        ranked = [each.labels[place] for place in np.argsort(-odds, kind="stable")]
        variant = ", without vectors" if each.weights_name.endswith("without vectors") else ""
        for metric, measure in _METRICS[each.set].items():
            scores[f"{each.set} {metric}{variant}"].append(measure(ranked, each.question.relevant))
    for each in decisions:
        speaks = probability(each.evidence, model_for(each.corpus)[each.model]) >= 0.5
        scores[f"{each.model}: {each.set}"].append(speaks)
    return {name: float(np.mean(values)) for name, values in sorted(scores.items())}
