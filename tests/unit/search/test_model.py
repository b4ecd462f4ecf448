"""The features that the code computes, and the weights that they have."""

import json

import pytest

from teamgraph_core.errors import Invalid
from teamgraph_memory.search.features import prompt
from teamgraph_memory.search.model import SHIPPED_WEIGHTS, load_model
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.ranking.candidates import find_candidates, find_commits
from teamgraph_memory.search.retrieval.embedding import QueryEmbeddings
from teamgraph_memory.store.port import Edge, Node
from tests.unit.search.indexes import index_of, note, ranked, view_of

INDEX = index_of(
    [
        note("short", "Refunds"),
        note("long", "Refunds take three days"),
        Node("turn", "Turn", {"kind": "conversation", "text": "The refund is late"}),
        Node("commit", "Commit", {"kind": "commit", "hash": "a" * 40, "text": "Add refunds", "files": ["pay.py"]}),
        Node("file", "File", {"path": "pay.py"}),
        Node("chunk", "Chunk", {"kind": "code", "path": "pay.py", "text": "refund = 1"}),
    ],
    [Edge("chunk", "PART_OF", "file")],
)


def test_every_feature_has_a_weight_and_every_weight_a_feature():
    query = Query("refund")
    found = {each.family: each for each in find_candidates([view_of(INDEX)], query, QueryEmbeddings())}
    found["commits"] = find_commits(view_of(INDEX), query, QueryEmbeddings(), [])
    computed = {family: set(each.features) for family, each in found.items()} | {
        "has a subject": {"intercept", *prompt.subject_features(query)},
        "needs files": {"intercept", *prompt.needs_files_features(found["files"].files)},
    }
    for section, weights in load_model().items():
        unmatched = computed[section.partition(",")[0]] ^ weights.keys()
        assert not unmatched, f"Give {unmatched} a trial weight under {section!r} in weights.json, or run `make fit`."


def test_a_feature_without_a_weight_counts_for_nothing():
    model, section = load_model(), "notes, without vectors"
    unfitted = {name: weight for name, weight in model[section].items() if name != "keyword"}
    without_weight = ranked(INDEX, "refund", model | {section: unfitted})
    assert without_weight == ranked(INDEX, "refund", model | {section: unfitted | {"keyword": 0}})
    assert without_weight != ranked(INDEX, "refund")


def test_weights_of_ones_own_must_have_the_same_features(tmp_path, monkeypatch):
    own, file = json.loads(SHIPPED_WEIGHTS.read_bytes()), tmp_path / "weights.json"
    monkeypatch.setenv("TEAMGRAPH_RANKING_WEIGHTS", str(file))
    with pytest.raises(Invalid, match="cannot be read"):
        load_model()
    file.write_text(json.dumps(own | {"notes": own["notes"] | {"date": 9}}))
    assert load_model()["notes"]["date"] == 9
    file.write_text(json.dumps(own | {"notes": {}}))
    with pytest.raises(Invalid, match="other features"):
        load_model()
