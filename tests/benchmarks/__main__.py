"""Measures search through the public API, with default settings: `python -m tests.benchmarks FOLDER`."""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import get_args

from teamgraph_contracts.operations.search import Signal
from tests.benchmarks import corpora
from tests.benchmarks.metrics import ndcg, recall
from tests.support.deployment import Deployment
from tests.support.neo4j import Neo4jProcess

STORES = ("sqlite", "neo4j")
_SETTINGS = ("TEAMGRAPH_", "NEO4J_", "VOYAGE_")
_KEPT_SETTINGS = ("TEAMGRAPH_NATS_SERVER", "TEAMGRAPH_CACHE")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with code-*.json and locomo-*.json")
    parser.add_argument("--store", choices=STORES, action="append", help="by default, both")
    arguments = parser.parse_args()
    repositories, conversations = corpora.repositories(arguments.data), corpora.conversations(arguments.data)
    use_default_settings()
    for store in arguments.store or STORES:
        with ExitStack() as running:
            folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
            settings = running.enter_context(Neo4jProcess(folder / "neo4j")).env if store == "neo4j" else {}
            services = ("gateway", "broker", "memory", "ingestion")
            deployment = running.enter_context(Deployment(folder, *services, settings=settings))
            print(f"\n## {store}\n")
            evaluate(deployment, repositories, conversations)


def use_default_settings():
    for name in list(os.environ):
        if name.startswith(_SETTINGS) and name not in _KEPT_SETTINGS:
            del os.environ[name]
    for who in ("AUTHOR", "COMMITTER"):
        os.environ.update({f"GIT_{who}_NAME": "Benchmark", f"GIT_{who}_EMAIL": "benchmark@example.com"})


def evaluate(deployment, repositories, conversations):
    code = [(index(deployment, each), each.questions) for each in repositories]
    talk = [(ingest(deployment.project().agent("reader"), each), each.questions) for each in conversations]
    print("| Search | Code NDCG@10 | Conversation recall@10 |\n|---|---|---|")
    details = measure("All four signals", code, talk)
    for signal in get_args(Signal):
        measure(f"Without {signal}", code, talk, without=[signal])
    # A conversation moves in with each repository, for as long as there are both.
    mixed = [(ingest(agent, each), each.questions) for (agent, _), each in zip(code, conversations, strict=False)]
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
    """Print a row of the table, and return the figures behind it."""
    files, file_times = score(code, ndcg, "path", limit=100, **options)
    turns, turn_times = score(talk, recall, "turn", limit=10, **options)
    print(f"| {label} | {overall(files):.3f} | {overall(turns):.3f} |", flush=True)
    return "\n".join(
        f"{', '.join(f'{group} {statistics.mean(scores):.3f}' for group, scores in sorted(groups.items()))}; "
        f"{len(times)} searches, median {statistics.median(times) * 1000:.0f} ms"
        for groups, times in ((files, file_times), (turns, turn_times))
    )


def score(projects, metric, field, **options):
    """A hit of the other sort takes up a place like any wrong one."""
    groups, times = defaultdict(list), []
    for agent, questions in projects:
        for question in questions:
            started = time.perf_counter()
            reply = agent.memory_search(query=question.text, **options)
            times.append(time.perf_counter() - started)
            if "notices" in reply:
                sys.exit(f"Search was not at full strength: {reply['notices']}")
            groups[question.group].append(
                metric([hit.get(field, hit["id"]) for hit in reply["hits"]], question.relevant)
            )
    return groups, times


def overall(groups):
    return statistics.mean(each for scores in groups.values() for each in scores)


if __name__ == "__main__":
    main()
