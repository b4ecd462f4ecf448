"""Notes and files have a model each in the index."""

import numpy as np
import pytest

from teamgraph_embeddings.settings import DEFAULT_MODEL, DISTILLED_SUFFIX
from teamgraph_memory.index.contents import IndexContents, Update
from teamgraph_memory.index.documents import EmbeddingModels, document_input, embedded_text, query_input
from teamgraph_memory.persistence.ids import digest
from teamgraph_memory.store.port import Node, Vector

MODELS = EmbeddingModels(DEFAULT_MODEL, DEFAULT_MODEL + DISTILLED_SUFFIX)
NOTE = Node("note", "Note", {"kind": "note", "text": "Invoices round half-even"}, version=1)
CHUNK = Node("chunk", "Chunk", {"kind": "code", "path": "tax.js", "text": "rateOf(order_id);"}, version=1)


def vector(node, model):
    return Vector(node.id, model, digest(embedded_text(node)), np.ones(4, "<f4").tobytes())


def awaiting(index, model):
    return [index.rows.ids[row] for row in np.flatnonzero(index.awaiting(model))]


def test_an_older_store_keeps_its_notes_vectors_and_has_its_chunks_embedded_again():
    index = IndexContents(MODELS, {})
    index.apply(Update([NOTE, CHUNK], [], [], {node.id: vector(node, MODELS.notes) for node in (NOTE, CHUNK)}))
    assert (awaiting(index, MODELS.notes), awaiting(index, MODELS.files)) == ([], ["chunk"])

    index.put_vectors([vector(CHUNK, MODELS.files)])
    reopened = IndexContents(MODELS, index.to_arrays())
    assert reopened.matrix.present(2).tolist() == [True, False]
    assert reopened.file_matrix.present(2).tolist() == [False, True]
    assert not reopened.without_vector().any()

    reopened.apply(Update([], ["chunk"], [], {}))
    assert len(reopened.file_matrix) == 0


def test_one_model_for_both_is_asked_for_every_text():
    index = IndexContents(EmbeddingModels("one", "one"), {})
    index.apply(Update([NOTE, CHUNK], [], [], {}))
    assert awaiting(index, "one") == ["note", "chunk"]


def test_the_distilled_model_reads_a_chunks_path_several_times():
    assert document_input(MODELS.files, CHUNK) == "tax js " * 5 + "rate of order id"


@pytest.mark.parametrize(
    ("query", "read"),
    [
        ("rateOf() fails on empty orders\n\nVersions: 1.2", "rate of fails on empty orders"),
        ("Hi,\n\nthe tax rate is wrong\nThanks", "hi the tax rate is wrong"),
        ("?!", "?!"),
    ],
)
def test_only_the_distilled_model_reads_just_the_opening_of_a_query(query, read):
    assert query_input(MODELS.files, query) == read
    assert query_input("voyage:voyage-4", query) == query


def test_only_a_model_of_prose_reads_code_as_words():
    chunk = Node("1", "Chunk", {"kind": "code", "path": "pay/tax.js", "text": "rateOf(order_id);"})
    assert document_input("Xenova/all-MiniLM-L6-v2", chunk) == "pay tax js rate of order id"
    assert document_input("voyage:voyage-4", chunk) == "pay/tax.js\nrateOf(order_id);"
