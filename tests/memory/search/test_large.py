"""Past 10,000 entries, ranking starts from a shortlist. That many take minutes to embed, so vectors are made up."""

import numpy as np
import pytest

from teamgraph_embeddings.port import Calibration
from teamgraph_memory.index.contents import IndexContents, Update
from teamgraph_memory.index.documents import EmbeddingModels, embedded_text
from teamgraph_memory.persistence.ids import digest
from teamgraph_memory.search.model import load_model
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.ranking.ranker import rank
from teamgraph_memory.search.retrieval.embedding import QueryEmbedding, QueryEmbeddings
from teamgraph_memory.search.scope import IndexView, Scope
from teamgraph_memory.store.port import Node, Vector

COUNT, WIDTH = 12_000, 100
VECTORS = np.random.default_rng(1).normal(size=(COUNT, WIDTH)).astype("<f4")


@pytest.fixture(scope="module")
def view():
    notes = [Node(str(n), "Note", {"kind": "note", "text": f"common word{n}x"}, version=1) for n in range(COUNT)]
    vectors = {
        note.id: Vector(note.id, "made-up", digest(embedded_text(note)), values.tobytes())
        for note, values in zip(notes, VECTORS, strict=True)
    }
    index = IndexContents(EmbeddingModels("made-up", "made-up"), {})
    index.apply(Update(notes, [], [], vectors))
    return IndexView(index, Scope(partitions=["shop"], lanes=[]))


@pytest.mark.parametrize("sought", [0, 5_000, COUNT - 2])
def test_the_best_by_words_and_the_best_by_meaning_are_both_found(view, sought):
    roughly = VECTORS[sought] + np.random.default_rng(sought + 2).normal(size=WIDTH).astype("<f4")
    vectors = QueryEmbeddings(notes=QueryEmbedding(roughly, Calibration(unrelated=0, related=0.7)))
    ranked = rank(load_model(), [view], Query(f"common word{sought + 1}x"), vectors, 2, ())
    assert {entry.id for entry in ranked} == {str(sought), str(sought + 1)}
