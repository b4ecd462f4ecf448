"""Fits search's weights, and scores them with each repository left out in turn: `python -m tests.benchmarks.fit`."""

import argparse
import asyncio
import json
from dataclasses import replace
from pathlib import Path

from teamgraph_embeddings.embedder import open_embedder
from teamgraph_memory.search.model import SHIPPED_WEIGHTS
from teamgraph_runtime.settings import cache_folder
from tests.benchmarks.fit.examples import collect
from tests.benchmarks.fit.models import fit_model
from tests.benchmarks.fit.scoring import figures
from tests.benchmarks.fit.sets import all_corpora
from tests.benchmarks.histories import LEFT_OUT


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with issues-*.json, code-*.json and locomo-*.json")
    parser.add_argument("clones", type=Path, help="a folder with a clone of each repository")
    parser.add_argument("--drop", metavar="FEATURE", help="only show the figures without this feature")
    arguments = parser.parse_args()
    corpora = all_corpora(arguments.data, arguments.clones)
    for corpus in corpora:
        corpus.recording()  # Recording starts a stack, which cannot be done from within an event loop.
    rankings, decisions = asyncio.run(_collect(corpora))
    if arguments.drop:
        rankings = [replace(each, features=_without(each.features, arguments.drop)) for each in rankings]
    model, left_out = fit_and_score(rankings, decisions)
    if not arguments.drop:
        write(model, left_out)


def fit_and_score(rankings, decisions):
    """Print the figures. Return the model, and for each corpus the model that was fitted without it."""
    model = fit_model(rankings, decisions)
    left_out = {
        name: fit_model(*([each for each in part if each.corpus != name] for part in (rankings, decisions)), model)
        for name in sorted({each.corpus for each in rankings})
    }
    unseen = figures(rankings, decisions, lambda corpus: left_out.get(corpus, model))
    print("| Measure | Each left out | Fitted on all |\n|---|---|---|")
    for name, value in figures(rankings, decisions, lambda _: model).items():
        print(f"| {name} | {unseen[name]:.3f} | {value:.3f} |")
    return model, left_out


def write(model, left_out):
    SHIPPED_WEIGHTS.write_text(json.dumps(model, indent=1) + "\n")
    lines = (f"{json.dumps(name)}: {json.dumps(each, separators=(',', ':'))}" for name, each in left_out.items())
    LEFT_OUT.write_text("{\n" + ",\n".join(lines) + "\n}\n")


async def _collect(corpora):
    async with open_embedder(cache_folder()) as embedder:
        await embedder.for_files.ready()
        return await collect(corpora, embedder)


def _without(features, dropped):
    return {name: values for name, values in features.items() if name != dropped}


if __name__ == "__main__":
    main()
