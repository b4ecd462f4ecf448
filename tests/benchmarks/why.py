"""Asks "why" questions of whole repositories, and counts those whose commit is among the first five hits."""

import argparse
import json
import statistics
import subprocess
from collections import defaultdict
from pathlib import Path

from tests.benchmarks import histories
from tests.benchmarks.baseline import MessageBaseline
from tests.benchmarks.stores import STORES, store_settings
from tests.support.deployment import Deployment
from tests.support.indexing import checkout_api, index, index_history
from tests.support.scratch import scratch_folder

_FIRST = 5
_SEARCHES = {"Plain search": {}, "Only commits": {"kinds": ["commit"]}}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, help="a folder with clones of flask and caddy")
    parser.add_argument("--store", choices=STORES, default="sqlite")
    parser.add_argument("--ranks", action="store_true", help="also print each question's ranks; do not tune on them")
    arguments = parser.parse_args()
    rows = []
    for entry in json.loads((histories.PROMPTS / "why.json").read_bytes())["repos"]:
        clone = arguments.clones / entry["repo"].partition("/")[2]
        if not clone.is_dir():
            parser.error(f"{clone} is missing. Clone {entry['repo']} there, with its history.")
        found = defaultdict(list)
        for question, ranks in ask(arguments.store, clone, entry):
            if arguments.ranks:
                print(ranks, question["text"])
            hits = [rank is not None and rank <= _FIRST for rank in ranks]
            found["all"].append(hits)
            found["explained" if question["explained"] else "unexplained"].append(hits)
        for group, hits in found.items():
            shares = " | ".join(f"{statistics.mean(column):.2f}" for column in zip(*hits, strict=True))
            rows.append(f"| {clone.name}, {group} | {len(hits)} | {shares} |")
    print(f"| Questions | Of | {' | '.join(_SEARCHES)} | Recall | BM25 |", "|---" * 6 + "|", *rows, sep="\n")


def ask(store, clone, entry):
    """Yield each question with the rank of its commit in each search, in a prompt's recall, and in the baseline."""
    baseline = MessageBaseline(_messages(clone, entry["commit"]))
    with (
        scratch_folder() as folder,
        store_settings(store, folder) as settings,
        Deployment(folder, "gateway", "broker", "memory", "ingestion", settings=settings) as deployment,
    ):
        project = histories.empty_checkout(deployment, histories.History(clone.name, clone, []))
        histories.check_out(project, entry["commit"])
        api = checkout_api(project)
        index(project)
        index_history(project)
        index(project, vectors=True)
        for question in entry["questions"]:
            rankings = [_hashes(api, question["text"], options) for options in _SEARCHES.values()]
            rankings.append([hit.get("commit") for hit in api.memory_recall(prompt=question["text"])["hits"]])
            rankings.append(baseline.search(question["text"]))
            yield question, [_rank(ranking, question["commits"]) for ranking in rankings]


def _hashes(api, text, options):
    """A hit of another kind takes up a place like any wrong one."""
    reply = api.memory_search(query=text, **options)
    assert "notices" not in reply, f"Search was not at full strength: {reply['notices']}"
    return [hit.get("commit") for hit in reply["hits"]]


def _rank(ranking, commits):
    places = (place for place, hash in enumerate(ranking, 1) if hash and any(c.startswith(hash) for c in commits))
    return next(places, None)


def _messages(clone, commit):
    log = subprocess.check_output(["git", "log", "-z", "--no-merges", "--format=%H %B", commit], cwd=clone)
    return dict(entry.split(" ", 1) for entry in log.decode(errors="replace").split("\0") if entry)


if __name__ == "__main__":
    main()
