"""The linear ranking model: features, and the weights that `make fit` writes for them to weights.json."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter, ValidationError

from teamgraph_contracts.operations.search import Share
from teamgraph_core.errors import Invalid
from teamgraph_memory.index.arrays import Floats
from teamgraph_runtime.settings import Settings

SHIPPED_WEIGHTS = Path(__file__).with_name("weights.json")

Weights = Mapping[str, float]
"""By the name of the feature. One that has no weight yet counts for nothing."""
RankingModel = Mapping[str, Weights]
"""By the name of what is scored, such as `turns` or `turns, without vectors`."""


class RankingSettings(Settings):
    ranking_weights: Path | None = None
    """A file of search's weights, as `make fit` writes it, to use in place of the shipped one."""


class RankingFeature(NamedTuple):
    """One reason to rank an entry higher or lower."""

    signal: Share
    """What `--explain` counts it under, and what `without` turns it off with."""
    values: Floats
    """One for each candidate, from 0 to about 1."""


def load_model() -> RankingModel:
    """Read the weights that the environment selects. Raises Invalid."""
    parse = TypeAdapter(dict[str, dict[str, float]]).validate_json
    shipped = parse(SHIPPED_WEIGHTS.read_bytes())
    if not (file := RankingSettings.load().ranking_weights):
        return shipped
    try:
        own = parse(file.read_bytes())
    except (OSError, ValidationError) as error:
        raise Invalid(f"TEAMGRAPH_RANKING_WEIGHTS names {file}, which cannot be read as weights: {error}") from None
    if any(own.get(name, {}).keys() != weights.keys() for name, weights in shipped.items()):
        raise Invalid(
            f"{file} has other features than this Teamgraph. Fit it again, or unset TEAMGRAPH_RANKING_WEIGHTS."
        )
    return own


def log_odds(features: Mapping[str, RankingFeature], weights: Weights) -> Floats:
    """Return each candidate's relevance log-odds, up to a constant."""
    total: Floats = np.sum([weights.get(name, 0) * feature.values for name, feature in features.items()], axis=0)
    return total


def signal_shares(features: Mapping[str, RankingFeature], weights: Weights, candidate: int) -> dict[Share, float]:
    """Return each signal's share of the positive contributions to one candidate's score."""
    by_signal: dict[Share, float] = {}
    for name, feature in features.items():
        if (contribution := weights.get(name, 0) * float(feature.values[candidate])) > 0:
            by_signal[feature.signal] = by_signal.get(feature.signal, 0) + contribution
    total = sum(by_signal.values())
    return {signal: contribution / total for signal, contribution in by_signal.items()}


def probability(features: Mapping[str, float], weights: Weights) -> float:
    """Apply a logistic regression."""
    logit = weights["intercept"] + sum(weights.get(name, 0) * value for name, value in features.items())
    return float(1 / (1 + np.exp(-logit)))
