"""Measures search through the public API, with default settings: `python -m tests.benchmarks FOLDER`."""

import argparse
import statistics
import sys
from pathlib import Path
from typing import NamedTuple, get_args

from teamgraph_contracts.operations.search import Signal
from tests.benchmarks import corpora, whole
from tests.benchmarks.metrics import ndcg, recall
from tests.benchmarks.stores import STORES, store_settings
from tests.support.deployment import Deployment
from tests.support.scratch import scratch_folder


class Score(NamedTuple):
    value: float
    group: str


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with issues-*.json, code-*.json and locomo-*.json")
    parser.add_argument("--clones", type=Path, help="a folder of clones: also measure on whole repositories")
    parser.add_argument("--only-whole", action="store_true", help="skip the code and conversation sets")
    parser.add_argument("--store", choices=STORES, action="append", help="by default, both")
    arguments = parser.parse_args()
    repositories, conversations = corpora.repositories(arguments.data), corpora.conversations(arguments.data)
    for store in arguments.store or STORES:
        print(f"\n## {store}\n")
        if arguments.clones:
            whole.evaluate(store, arguments.data, arguments.clones)
        if arguments.only_whole:
            continue
        with (
            scratch_folder() as folder,
            store_settings(store, folder) as settings,
            Deployment(folder, "gateway", "broker", "memory", "ingestion", settings=settings) as deployment,
        ):
            evaluate(deployment, repositories, conversations)


def evaluate(deployment, repositories, conversations):
    code = [(index(deployment, each), each) for each in repositories]
    talk = [(ingest(deployment.project().agent("reader"), each), each) for each in conversations]
    print("\n| Search | Code NDCG@10 | Conversation recall@10 |\n|---|---|---|")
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
    print(f"| {label} | {' | '.join(map(mean, both))} |", flush=True)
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
            scores.append(Score(value, question.group))
    return scores


def by_group(scores):
    for group in sorted({each.group for each in scores}):
        yield f"{group} {mean([each for each in scores if each.group == group])}"


def mean(scores):
    return f"{statistics.mean(each.value for each in scores):.3f}" if scores else "-"


if __name__ == "__main__":
    main()
