"""The fitted weights of the ranking features. `make fit` writes them to weights.json."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter, ValidationError

from teamgraph_contracts.operations.search import Share
from teamgraph_core.errors import Invalid
from teamgraph_memory.index.arrays import Floats
from teamgraph_runtime.settings import Settings

SHIPPED = Path(__file__).with_name("weights.json")

Weights = Mapping[str, float]
"""By the name of the feature."""
RankingModel = Mapping[str, Weights]
"""By the name of what is scored, such as `turns` or `turns, without vectors`."""


class RankingSettings(Settings):
    ranking_weights: Path | None = None
    """A file of search's weights, as `make fit` writes it, to use in place of the shipped one."""


class Feature(NamedTuple):
    """One reason to rank an entry higher or lower."""

    signal: Share
    values: Floats
    """For each candidate, from 0 to about 1."""


def load_model() -> RankingModel:
    """Read the weights that the environment selects. Raises Invalid."""
    parse = TypeAdapter(dict[str, dict[str, float]]).validate_json
    shipped = parse(SHIPPED.read_bytes())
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


def log_odds(features: Mapping[str, Feature], weights: Weights) -> Floats:
    """Return each candidate's log-odds of being what is sought, up to a constant."""
    total: Floats = np.sum([weights[name] * feature.values for name, feature in features.items()], axis=0)
    return total


def shares(features: Mapping[str, Feature], weights: Weights, place: int) -> dict[Share, float]:
    """Return each signal's share of what speaks for one candidate."""
    by_signal: dict[Share, float] = {}
    for name, feature in features.items():
        if (earned := weights[name] * float(feature.values[place])) > 0:
            by_signal[feature.signal] = by_signal.get(feature.signal, 0) + earned
    total = sum(by_signal.values())
    return {signal: earned / total for signal, earned in by_signal.items()}


def probability(evidence: Mapping[str, float], weights: Weights) -> float:
    """Apply a logistic regression."""
    return float(1 / (1 + np.exp(-weights["intercept"] - sum(weights[name] * each for name, each in evidence.items()))))
