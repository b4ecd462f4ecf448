"""Measures search through the public API, with default settings: `python -m tests.benchmarks FOLDER`."""

import argparse
import statistics
import sys
from pathlib import Path
from typing import NamedTuple, get_args

from teamgraph_contracts.operations.search import Signal
from tests.benchmarks import corpora
from tests.benchmarks.metrics import ndcg, recall
from tests.benchmarks.stores import STORES, store_settings
from tests.support.deployment import Deployment
from tests.support.scratch import scratch_folder

HELD_OUT = {"aiohttp", "axios", "conv-30", "conv-43"}
"""Do not read the misses of these, nor choose a clue or a weight by them: they show whether a gain carries over."""


class Score(NamedTuple):
    value: float
    group: str
    held_out: bool


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with code-*.json and locomo-*.json")
    parser.add_argument("--store", choices=STORES, action="append", help="by default, both")
    arguments = parser.parse_args()
    repositories, conversations = corpora.repositories(arguments.data), corpora.conversations(arguments.data)
    for store in arguments.store or STORES:
        with (
            scratch_folder() as folder,
            store_settings(store, folder) as settings,
            Deployment(folder, "gateway", "broker", "memory", "ingestion", settings=settings) as deployment,
        ):
            print(f"\n## {store}\n")
            evaluate(deployment, repositories, conversations)


def evaluate(deployment, repositories, conversations):
    code = [(index(deployment, each), each) for each in repositories]
    talk = [(ingest(deployment.project().agent("reader"), each), each) for each in conversations]
    print("| Search | Code NDCG@10 | held out | Conversation recall@10 | held out |\n|---|---|---|---|---|")
    details = measure("All four signals", code, talk)
    for signal in get_args(Signal):
        measure(f"Without {signal}", code, talk, without=[signal])
    # A conversation moves in with each repository, for as long as there are both.
    mixed = [(ingest(agent, each), each) for (agent, _), each in zip(code, conversations, strict=False)]
    measure("A repository and a conversation in one project", code, mixed + talk[len(mixed) :])
    print(f"\n{details}", flush=True)


def index(deployment, repository):
    print(f"Indexing {repository.name}", file=sys.stderr)
    project = deployment.project('project.exclude = ["teamgraph.toml"]', repository.files, repository.name)
    project.cli("index", "--wait")
    return project.agent("reader")


def ingest(agent, conversation):
    print(f"Ingesting {conversation.name}", file=sys.stderr)
    for session, turns in conversation.sessions.items():
        agent.transcript_ingest(session=session, turns=turns, wait=True)
    return agent


def measure(label, code, talk, **options):
    """Print a row of the table, and return its figures by group."""
    both = score(code, ndcg, "path", limit=100, **options), score(talk, recall, "turn", limit=10, **options)
    cells = [mean(part) for scores in both for part in (scores, [each for each in scores if each.held_out])]
    print(f"| {label} | {' | '.join(cells)} |", flush=True)
    return "\n".join(", ".join(by_group(scores)) for scores in both)


def score(projects, metric, field, **options):
    """A hit of the other sort takes up a place like any wrong one."""
    scores = []
    for agent, corpus in projects:
        for question in corpus.questions:
            reply = agent.memory_search(query=question.text, **options)
            if "notices" in reply:
                sys.exit(f"Search was not at full strength: {reply['notices']}")
            value = metric([hit.get(field, hit["id"]) for hit in reply["hits"]], question.relevant)
            scores.append(Score(value, question.group, corpus.name in HELD_OUT))
    return scores


def by_group(scores):
    for group in sorted({each.group for each in scores}):
        yield f"{group} {mean([each for each in scores if each.group == group])}"


def mean(scores):
    return f"{statistics.mean(each.value for each in scores):.3f}" if scores else "-"


if __name__ == "__main__":
    main()
