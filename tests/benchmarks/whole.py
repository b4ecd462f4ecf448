"""Measures search and the prompt hook on whole repositories, each with the weights that were fitted without it."""

import json
import statistics
import time
from collections import defaultdict
from contextlib import contextmanager

from teamgraph_memory.search.results.budget import CHARS_PER_TOKEN
from tests.benchmarks import histories
from tests.benchmarks.baseline import Baseline
from tests.benchmarks.metrics import all_within, any_within
from tests.benchmarks.stores import store_settings
from tests.support.deployment import Deployment
from tests.support.hooks import HookSession
from tests.support.indexing import checkout_api, index
from tests.support.scratch import scratch_folder

_TIMED = "flask"


def evaluate(store, data, clones):
    scores = defaultdict(list)
    for history in histories.reports(data, clones):
        with _deployment(store, history.name) as deployment:
            for project, stage in histories.indexed_stages(deployment, history, vectors=True):
                _ask_reports(project, stage.questions, scores)
            _ask_quiet(project, scores)
    for history in histories.one_line_requests(clones):
        with _deployment(store, history.name) as deployment:
            for project, stage in histories.indexed_stages(deployment, history, vectors=True):
                _ask_requests(project, stage.questions, scores)
            _ask_quiet(project, scores)
    print("| Measure | Result | Of |\n|---|---|---|")
    for name, values in sorted(scores.items()):
        result = f"{statistics.median(values):.0f}" if "median" in name else f"{statistics.mean(values):.3f}"
        print(f"| {name} | {result} | {len(values)} |", flush=True)
    (timed,) = (each for each in histories.everyday_prompts(clones) if each.name == _TIMED)
    _time_vectors(store, timed)


@contextmanager
def _deployment(store, name):
    with scratch_folder() as folder, store_settings(store, folder) as settings:
        (folder / "weights.json").write_text(json.dumps(json.loads(histories.LEFT_OUT.read_bytes())[name]))
        settings = settings | {"TEAMGRAPH_RANKING_WEIGHTS": str(folder / "weights.json")}
        with Deployment(folder, "gateway", "broker", "memory", "ingestion", settings=settings) as deployment:
            yield deployment


def _rankings(project, baseline, text):
    """Every hit counts, be it a test, a document or a commit."""
    api = checkout_api(project)
    for system, options in {"Teamgraph": {}, "Teamgraph without vectors": {"without": ["vector"]}}.items():
        reply = api.memory_search(query=text, **options)
        assert "notices" not in reply, f"Search was not at full strength: {reply['notices']}"
        yield system, [hit.get("path", hit["id"]) for hit in reply["hits"]]
    yield "BM25", baseline.search(text)


def _ask_reports(project, questions, scores):
    baseline = Baseline(project.root)
    for question in questions:
        for system, ranked in _rankings(project, baseline, question.text):
            for count in (1, 5):
                scores[f"Reports, Acc@{count}: {system}"].append(all_within(count, ranked, question.relevant))
        told = HookSession(project).prompt(question.text)
        scores["Reports, the hook names a file of the fix"].append(any(f" {p}" in told for p in question.relevant))
        scores["Reports, median tokens when the hook speaks"] += [len(told) / CHARS_PER_TOKEN] if told else []


def _ask_requests(project, questions, scores):
    baseline = Baseline(project.root)
    for question in questions:
        for system, ranked in _rankings(project, baseline, question.text):
            scores[f"Requests in {question.group}, hit@5: {system}"].append(any_within(5, ranked, question.relevant))
        recalled = {hit.get("path") for hit in checkout_api(project).memory_recall(prompt=question.text)["hits"]}
        scores["Requests, recall names a changed file"].append(bool(recalled & question.relevant))


def _ask_quiet(project, scores):
    api = checkout_api(project)
    for part in ("tuning", "held-out"):
        quiet = [not api.memory_recall(prompt=prompt)["hits"] for prompt in histories.quiet_prompts(part)]
        scores[f"Quiet on prompts that need nothing: {part}"] += quiet


def _time_vectors(store, history):
    with _deployment(store, history.name) as deployment:
        project = histories.empty_checkout(deployment, history)
        index(project, vectors=True)  # So that the services have loaded their models.
        histories.check_out(project, history.stages[0].commit)
        started = time.perf_counter()
        index(project)
        searchable_s = time.perf_counter() - started
        index(project, vectors=True)
        embedded_s = time.perf_counter() - started
    print(f"\n{history.name} is searchable after {searchable_s:.1f} s, and has every vector after {embedded_s:.1f} s.")
