"""An index built in memory, and searched without a service."""

from dataclasses import replace

from teamgraph_memory.index.contents import IndexContents, Update
from teamgraph_memory.index.documents import EmbeddingModels
from teamgraph_memory.search.model import load_model
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.ranking.ranker import rank
from teamgraph_memory.search.retrieval.embedding import QueryEmbeddings
from teamgraph_memory.search.scope import IndexView, Scope
from teamgraph_memory.store.port import Node


def note(id, text):
    return Node(id, "Note", {"kind": "note", "text": text})


def index_of(nodes, edges=()):
    index = IndexContents(EmbeddingModels(), {})
    index.apply(Update([replace(node, version=1) for node in nodes], [], edges, {}))
    return index


def view_of(index):
    return IndexView(index, Scope(partitions=["shop"], lanes=[]))


def ranked(index, query, model=None):
    """The score of each hit by its id, best first."""
    found = rank(model or load_model(), [view_of(index)], Query.parse(query), QueryEmbeddings(), 10, ())
    return {entry.id: entry.score for entry in found}
