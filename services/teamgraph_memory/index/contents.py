"""What one partition's index holds, and how a change in the store is applied to it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from teamgraph_memory.index.adjacency import Adjacency, EdgeType
from teamgraph_memory.index.arrays import Mask, NamedArrays
from teamgraph_memory.index.commits import added_terms, changed_paths, commit_keys, message_terms
from teamgraph_memory.index.documents import FILE_MODEL_KINDS, KINDS, EmbeddingModels, is_searchable, keyword_terms
from teamgraph_memory.index.inverted import InvertedIndex
from teamgraph_memory.index.literals import literal_terms
from teamgraph_memory.index.matrix import VectorMatrix
from teamgraph_memory.index.rows import Rows, kind_code
from teamgraph_memory.index.terms import hash_key
from teamgraph_memory.store.port import Edge, Node, Vector

# No traversal follows these: thousands of nodes share an agent or a command, and commits have `changed_paths`.
_UNINDEXED_EDGES = {"CAPTURED_BY", "RAN", "CHANGED"}
_FIELDS = ("keywords", "literals", "messages", "commit_keys", "added_words", "changed_paths")


@dataclass(frozen=True)
class Update:
    """The present state of nodes that the change feed named."""

    nodes: Sequence[Node]
    deleted: Sequence[str]
    edges: Sequence[Edge]
    vectors: Mapping[str, Vector]


class IndexContents:
    """The parts of an index. Never read them across an `await`: the next update may give a row to another node."""

    def __init__(self, models: EmbeddingModels, saved: Mapping[str, NamedArrays]) -> None:
        self._models = models
        self.rows = Rows(saved.get("rows"))
        self.keywords = InvertedIndex(saved.get("keywords"))
        self.literals = InvertedIndex(saved.get("literals"))
        self.messages = InvertedIndex(saved.get("messages"))
        """The words of commits. They are apart from `keywords`, so that they change no other entry's statistics."""
        self.commit_keys = InvertedIndex(saved.get("commit_keys"))
        self.added_words = InvertedIndex(saved.get("added_words"))
        self.changed_paths = InvertedIndex(saved.get("changed_paths"))
        """The files of each commit. A term is the code of a path."""
        self.matrix = VectorMatrix(saved.get("matrix"))
        """The vectors of notes, knowledge and turns."""
        self.file_matrix = VectorMatrix(saved.get("file_matrix"))
        """The vectors of chunks of code and documents and of commits, which may be of another model."""
        self.adjacency = Adjacency(saved.get("adjacency"))

    def apply(self, update: Update) -> bool:
        """Apply an update, and return whether it removed something that a person or an agent wrote."""
        removed_authored = False
        changed: dict[int, Node | None] = {}
        for node_id in update.deleted:
            if (row := self.rows.find(node_id)) is not None:
                if self.rows["lane"][row] or (self.rows["kind"][row] and not self.rows["path"][row]):
                    removed_authored = True
                self._remove_vector(row)
                self.adjacency.remove(row)
                self.rows.remove(row)
                changed[row] = None
        outgoing: dict[str, list[tuple[EdgeType, int]]] = defaultdict(list)
        for edge in update.edges:
            if edge.type not in _UNINDEXED_EDGES:
                outgoing[edge.source].append((EdgeType.of(edge), self.rows.find_or_add(edge.target)))
        for node in update.nodes:
            row = self.rows.find_or_add(node.id)
            if self.rows["version"][row] != node.version:
                self.rows.put(row, node)
                changed[row] = node if is_searchable(node) else None
            self._put_vector(row, update.vectors.get(node.id))
            self.adjacency.put(row, outgoing[node.id])
        self._put_terms(changed)
        return removed_authored

    def put_vectors(self, vectors: Iterable[Vector]) -> None:
        for vector in vectors:
            if (row := self.rows.find(vector.node)) is not None:
                self._put_vector(row, vector)

    def holds(self, node_id: str) -> bool:
        return (row := self.rows.find(node_id)) is not None and bool(self.rows["version"][row])

    def is_current(self, node_id: str, text_digest: str) -> bool:
        """Return whether this is the digest of the text that the node has to embed."""
        row = self.rows.find(node_id)
        return row is not None and bool(text_digest) and self.rows["text_digest"][row] == hash_key(text_digest)

    def with_vector(self) -> Mask:
        return self.matrix.present(len(self.rows)) | self.file_matrix.present(len(self.rows))

    def without_vector(self) -> Mask:
        return (self.rows["kind"] > 0) & ~self.with_vector()

    def awaiting(self, model: str) -> Mask:
        """Select the rows that lack a vector and get theirs from this model."""
        kinds = [kind_code(kind) for kind in KINDS if self._models.for_kind(kind) == model]
        return self.without_vector() & self.rows.among("kind", kinds)

    def to_arrays(self) -> dict[str, NamedArrays]:
        parts = ("rows", *_FIELDS, "matrix", "file_matrix", "adjacency")
        return {name: getattr(self, name).to_arrays() for name in parts}

    def _put_terms(self, changed: Mapping[int, Node | None]) -> None:
        fields: dict[InvertedIndex, Callable[[Node], list[int]]] = {
            self.keywords: keyword_terms,
            self.literals: literal_terms,
            self.messages: message_terms,
            self.commit_keys: commit_keys,
            self.added_words: added_terms,
            self.changed_paths: lambda node: list(map(self.rows.paths.add, changed_paths(node))),
        }
        for field, terms_of in fields.items():
            field.put({row: terms_of(node) if node else () for row, node in changed.items()})

    def _put_vector(self, row: int, vector: Vector | None) -> None:
        self._remove_vector(row)
        if vector and self.is_current(vector.node, vector.digest):
            kind = KINDS[self.rows["kind"][row] - 1]
            if vector.model == self._models.for_kind(kind):
                (self.file_matrix if kind in FILE_MODEL_KINDS else self.matrix).put(row, vector.values)

    def _remove_vector(self, row: int) -> None:
        self.matrix.remove(row)
        self.file_matrix.remove(row)
