"""Asks every prompt of its corpus, and keeps the features of what the product would rank."""

import sys
from dataclasses import dataclass, replace

from teamgraph_memory.search.features import notes, prompt
from teamgraph_memory.search.features.turns import speakers_named
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.ranking.candidates import find_candidates, find_commits
from teamgraph_memory.search.retrieval.embedding import QueryEmbeddings, embed_query
from teamgraph_memory.search.retrieval.pagerank import personalized_pagerank
from teamgraph_memory.search.scope import IndexView, Scope
from tests.benchmarks.corpora import Question
from tests.benchmarks.fit.replay import replayed
from tests.benchmarks.histories import quiet_prompts

_LANES = ["shared"]
_EMBED_WAIT_S = 600


@dataclass(frozen=True)
class Ranking:
    """One prompt's candidates."""

    set: str
    corpus: str
    question: Question
    weights_name: str
    labels: list[str]
    """The path of each file, the id of each turn, or the hash of each commit."""
    features: dict


@dataclass(frozen=True)
class Decision:
    """The evidence on whether one prompt needs anything."""

    set: str
    corpus: str
    question: Question
    model: str
    evidence: dict


async def collect(corpora, embedder):
    """Return the rankings and the decisions."""
    quiet = [Question(text, set(), "quiet") for text in quiet_prompts("tuning", "extra")]
    examples = [Decision("quiet", "", each, "has a subject", _subject(each)) for each in quiet]
    for corpus in corpora:
        print(f"Asking {corpus.set} of {corpus.name}", file=sys.stderr)
        steps = corpus.steps()
        nodes = (node for step in steps for each in step.updates for node in each.nodes)
        label_of = {node.id: node.props.get("turn") or node.props.get("hash") for node in nodes}
        ask = _ask_history if corpus.set == "why" else _ask
        async for index, questions in replayed(steps, embedder, embed_commits=corpus.set == "why"):
            view = IndexView(index, Scope(partitions=[corpus.name], lanes=_LANES))
            for question in questions:
                examples += await ask(corpus, view, question, embedder, label_of)
        if corpus.set not in ("turns", "why"):
            examples += [each for question in quiet for each in _needs_files("quiet", corpus, view, question)]
    return [each for each in examples if isinstance(each, Ranking)], [
        each for each in examples if isinstance(each, Decision)
    ]


async def _ask_history(corpus, view, question, embedder, label_of):
    query, examples = Query.parse(question.text), []
    for vectors in (await embed_query(embedder, query, query, _EMBED_WAIT_S), QueryEmbeddings()):
        found = find_commits(view, query, vectors, list(find_candidates([view], query, vectors)))
        labels = [label_of[view.index.rows.ids[row]] for row in found.rows]
        examples.append(Ranking(corpus.set, corpus.name, question, found.weights_name, labels, _values(found.features)))
    return examples


async def _ask(corpus, view, question, embedder, label_of):
    query, rows = Query.parse(question.text), view.index.rows
    vectors = await embed_query(embedder, query, query.without(speakers_named(rows, _LANES, query)), _EMBED_WAIT_S)
    examples = [Decision(corpus.set, corpus.name, question, "has a subject", _subject(question))]
    for found in (each for given in (vectors, QueryEmbeddings()) for each in find_candidates([view], query, given)):
        labels = [
            rows.paths.strings[rows["path"][row]] if found.files else label_of[rows.ids[row]] for row in found.rows
        ]
        ranking = Ranking(corpus.set, corpus.name, question, found.weights_name, labels, _values(found.features))
        examples.append(ranking)
        if found.family == "turns":
            # There is no labelled set of notes, so turns stand in for them, without the graph that only turns have.
            as_notes = notes.features(found.matches, found.rows, personalized_pagerank(view))
            examples.append(
                replace(ranking, weights_name=found.weights_name.replace("turns", "notes"), features=_values(as_notes))
            )
    return examples + _needs_files(corpus.set, corpus, view, question)


def _needs_files(set_name, corpus, view, question):
    found = find_candidates([view], Query.parse(question.text), QueryEmbeddings())
    evidence = [prompt.needs_files_features(each.files) for each in found if each.files]
    return [Decision(set_name, corpus.name, question, "needs files", each) for each in evidence]


def _subject(question):
    return prompt.subject_features(Query.parse(question.text))


def _values(features):
    return {name: feature.values for name, feature in features.items()}
