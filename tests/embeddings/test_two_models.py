"""Notes and files have a model each, in the index and in `status`."""

import numpy as np
import pytest

from teamgraph_embeddings.settings import DEFAULT_MODEL, DISTILLED_SUFFIX
from teamgraph_memory.index.contents import Contents, Update
from teamgraph_memory.index.documents import Models, as_read_by, digest, embedded_text, query_as_read_by
from teamgraph_memory.store.port import Node, Vector

MODELS = Models(DEFAULT_MODEL, DEFAULT_MODEL + DISTILLED_SUFFIX)
NOTE = Node("note", "Note", {"kind": "note", "text": "Invoices round half-even"}, version=1)
CHUNK = Node("chunk", "Chunk", {"kind": "code", "path": "tax.js", "text": "rateOf(order_id);"}, version=1)


def vector(node, model):
    return Vector(node.id, model, digest(embedded_text(node)), np.ones(4, "<f4").tobytes())


def awaiting(index, model):
    return [index.rows.ids[row] for row in np.flatnonzero(index.awaiting(model))]


def test_an_older_store_keeps_its_notes_vectors_and_has_its_chunks_embedded_again():
    index = Contents(MODELS, {})
    index.apply(Update([NOTE, CHUNK], [], [], {node.id: vector(node, MODELS.notes) for node in (NOTE, CHUNK)}))
    assert (awaiting(index, MODELS.notes), awaiting(index, MODELS.files)) == ([], ["chunk"])

    index.put_vectors([vector(CHUNK, MODELS.files)])
    reopened = Contents(MODELS, index.saved())
    assert reopened.matrix.present(2).tolist() == [True, False]
    assert reopened.file_matrix.present(2).tolist() == [False, True]
    assert not reopened.without_vector().any()

    reopened.apply(Update([], ["chunk"], [], {}))
    assert len(reopened.file_matrix) == 0


def test_one_model_for_both_is_asked_for_every_text():
    index = Contents(Models("one", "one"), {})
    index.apply(Update([NOTE, CHUNK], [], [], {}))
    assert awaiting(index, "one") == ["note", "chunk"]


def test_the_distilled_model_reads_a_chunks_path_several_times():
    assert as_read_by(MODELS.files, CHUNK) == "tax js " * 5 + "rate of order id"


@pytest.mark.parametrize(
    ("query", "read"),
    [
        ("rateOf() fails on empty orders\n\nVersions: 1.2", "rate of fails on empty orders"),
        ("Hi,\n\nthe tax rate is wrong\nThanks", "hi the tax rate is wrong"),
        ("?!", "?!"),
    ],
)
def test_only_the_distilled_model_reads_just_the_opening_of_a_query(query, read):
    assert query_as_read_by(MODELS.files, query) == read
    assert query_as_read_by("voyage:voyage-4", query) == query
