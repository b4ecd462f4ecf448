"""A snapshot is read only by code that makes the same terms and vectors."""

import pytest

from teamgraph_memory.index import snapshot
from teamgraph_memory.index.contents import IndexContents, Update
from teamgraph_memory.index.documents import EmbeddingModels
from teamgraph_memory.store.port import Cursor
from tests.unit.search.indexes import index_of, note, ranked

MODELS, CURSOR = EmbeddingModels(), Cursor("epoch", 7)


def save(folder, index):
    snapshot.save(folder, MODELS, snapshot.Snapshot(CURSOR, index.to_arrays()))


def test_a_loaded_snapshot_ranks_as_its_index_did(tmp_path):
    index = index_of([note("a", "Invoices round"), note("b", "An invoice is sent monthly"), note("c", "Invoices")])
    index.apply(Update([], ["c"], [], {}))
    before = ranked(index, "invoice")
    save(tmp_path, index)
    cursor, parts = snapshot.load(tmp_path, MODELS)
    assert (cursor, list(before)) == (CURSOR, ["a", "b"])
    assert ranked(IndexContents(MODELS, parts), "invoice") == before


@pytest.mark.parametrize(("name", "other"), [("STEMMER_VERSION", "2.2.0"), ("FORMAT", snapshot.FORMAT - 1)])
def test_a_snapshot_of_another_stemmer_or_format_is_not_read(tmp_path, monkeypatch, name, other):
    with monkeypatch.context() as patch:
        patch.setattr(snapshot, name, other)
        save(tmp_path, index_of([note("a", "Invoices round")]))
    assert snapshot.load(tmp_path, MODELS) is None


def test_a_snapshot_of_another_model_is_not_read(tmp_path):
    save(tmp_path, index_of([note("a", "Invoices round")]))
    assert snapshot.load(tmp_path, EmbeddingModels("other", "other")) is None
