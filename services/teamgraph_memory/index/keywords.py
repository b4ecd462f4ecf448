"""BM25 over Tantivy's files and a memory tail, where recent writes wait because a commit takes tens of ms."""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tantivy import Document, Index, Occur, Query, SchemaBuilder

from teamgraph_memory.index.arrays import Floats, Ints, Mask, Saved, with_room

# Fixed in Tantivy. The tail scores by the same formula.
_K1, _B = 1.2, 0.75
_WRITER_BYTES = 64_000_000
_SCHEMA = (
    SchemaBuilder()
    .add_integer_field("row", indexed=True, fast=True)
    .add_integer_field("lane", indexed=True)
    .add_integer_field("kind", indexed=True)
    .add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    .build()
)


@dataclass(frozen=True, slots=True)
class Written:
    """A row's terms, until they are in the files. No terms means that the row was removed."""

    terms: Sequence[str]
    lane: int = 0
    kind: int = 0


@dataclass(frozen=True, slots=True)
class Selection:
    """The rows to consider. Tantivy knows only lanes and kinds, so `rows` may leave out more than those do."""

    lanes: Sequence[int]
    kinds: Sequence[int]
    rows: Mask


def rarity(matching: int, total: int) -> float:
    """BM25's inverse document frequency."""
    return math.log(1 + (max(total - matching, 0) + 0.5) / (matching + 0.5))


class Keywords:
    def __init__(self, folder: Path, saved: Saved | None = None) -> None:
        folder.mkdir(exist_ok=True)
        self._folder = folder
        self._index = Index(_SCHEMA, str(folder))
        self._index.config_reader("manual")
        self.lengths: Ints = saved["lengths"] if saved else np.zeros(0, np.int32)
        self._tail: dict[int, Written] = {}
        self._postings: dict[str, dict[int, int]] = {}
        self._open()

    def put(self, row: int, written: Written) -> None:
        terms = written.terms
        self.lengths = with_room(self.lengths, row + 1)
        if not terms and not self.lengths[row]:
            return
        self._leave_tail(row)
        self.lengths[row] = len(terms)
        self._tail[row] = written
        for term, count in Counter(terms).items():
            self._postings.setdefault(term, {})[row] = count

    def frequency(self, term: str, selection: Selection) -> int:
        """How many entries of these lanes hold the term. Other lanes must not move a score."""
        recent = self._postings.get(term, ())
        count = int(selection.rows[np.fromiter(recent, np.int64, len(recent))].sum())
        if self._searcher.doc_freq("terms", term):
            found = self._searcher.search(_within(_term_query(term), selection), 1)
            count += found.count  # type: ignore[attr-defined]
        return count

    def scores(self, weights: Mapping[str, float], selection: Selection, depth: int) -> Floats:
        """BM25 of at least the `depth` best selected rows, with `weights` in place of each term's rarity."""
        scores = np.zeros(len(selection.rows), np.float32)
        self._score_files(scores, weights, selection, depth)
        average = self.lengths.sum() / max(np.count_nonzero(self.lengths), 1)
        for term, weight in weights.items():
            if recent := self._postings.get(term):
                rows = np.fromiter(recent, np.int64, len(recent))
                counts = np.fromiter(recent.values(), np.float32, len(recent))
                damping = _K1 * (1 - _B + _B * self.lengths[rows] / average)
                scores[rows] += selection.rows[rows] * weight * counts * (_K1 + 1) / (counts + damping)
        return scores

    def tail(self) -> dict[int, Written]:
        return dict(self._tail)

    def write(self, tail: Mapping[int, Written]) -> None:
        """Commit to the files. It may run in a thread, since searches see none of it before `adopt`."""
        writer = self._index.writer(_WRITER_BYTES, num_threads=1)
        try:
            for row, written in tail.items():
                writer.delete_documents_by_term("row", row)
                if written.terms:
                    fields = {"row": row, "lane": written.lane, "kind": written.kind, "terms": " ".join(written.terms)}
                    writer.add_document(Document.from_dict(fields, _SCHEMA))
            writer.commit()
        finally:
            writer.wait_merging_threads()

    def adopt(self, tail: Mapping[int, Written]) -> None:
        """Read from the files what `write` put there, apart from rows that have changed again since."""
        self._open()
        for row, written in tail.items():
            if self._tail.get(row) is written:
                self._leave_tail(row)

    def saved(self) -> Saved:
        return {"lengths": self.lengths.copy()}

    def _open(self) -> None:
        self._index.reload()
        self._searcher = self._index.searcher()
        segments = json.loads((self._folder / "meta.json").read_bytes())["segments"]
        self._documents_ever = sum(segment["max_doc"] for segment in segments)

    def _leave_tail(self, row: int) -> None:
        if written := self._tail.pop(row, None):
            for term in set(written.terms):
                del self._postings[term][row]
                if not self._postings[term]:
                    del self._postings[term]

    def _score_files(self, scores: Floats, weights: Mapping[str, float], selection: Selection, depth: int) -> None:
        # Tantivy multiplies by its own rarity, which counts other lanes and deleted documents, so that is divided out.
        clauses = [
            (Occur.Should, Query.boost_query(_term_query(term), weight / rarity(matching, self._documents_ever)))
            for term, weight in weights.items()
            if (matching := self._searcher.doc_freq("terms", term))
        ]
        if not clauses:
            return
        current = selection.rows.copy()
        current[np.fromiter(self._tail, np.int64, len(self._tail))] = False
        query = _within(Query.boolean_query(clauses), selection)
        if np.count_nonzero(current) < min(4 * depth, self._documents_ever // 4):
            query = query.and_must_match(_one_of("row", np.flatnonzero(current).tolist()))
        limit = 2 * depth
        while True:
            hits = self._searcher.search(query, limit, count=False).hits
            rows = np.array(self._searcher.fast_field_values("row", [address for _, address in hits]), np.int64)
            if len(hits) < limit or np.count_nonzero(current[rows]) >= depth:
                break
            limit *= 4
        scores[rows] = current[rows] * np.array([score for score, _ in hits])


def _term_query(term: str) -> Query:
    return Query.term_query(_SCHEMA, "terms", term, index_option="freq")


def _within(query: Query, selection: Selection) -> Query:
    return query.and_must_match(_one_of("lane", selection.lanes), _one_of("kind", selection.kinds))


def _one_of(field: str, values: Sequence[int]) -> Query:
    return Query.const_score_query(Query.term_set_query(_SCHEMA, field, values), 0)
