"""Resolves what a query writes out exactly: paths, the frames of a traceback, identifiers and quoted messages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, takewhile

import numpy as np

from teamgraph_memory.code.outlines import stem as import_name
from teamgraph_memory.index.adjacency import EdgeType
from teamgraph_memory.index.arrays import Floats, Ints, SparseVector
from teamgraph_memory.index.literals import phrase_terms
from teamgraph_memory.index.roles import Role
from teamgraph_memory.index.terms import words
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.parsing.tracebacks import Frame
from teamgraph_memory.search.retrieval.bm25 import rare_term_scores
from teamgraph_memory.search.scope import IndexView

_QUALIFIER = re.compile(r"\.|::|->|#|\\")
# What follows one of these is the package's own path, and the folders before it are the machine's.
_INSTALLED = re.compile(r".*/(?:(?:site|dist)-packages|node_modules|[^/]*@v\d[^/]*|registry/src/[^/]+)/")
_STANDARD_LIBRARY = re.compile(
    r"/lib/python[\d.]+/|/python\d+/lib/|/(?:local|lib)/go[\d.-]*/src/|^/rustc/", re.IGNORECASE
)
_CRATE_VERSION = re.compile(r"-\d+\.\d+\.\d+[^/]*(?=/src/)")
_MEMBER_WEIGHT = 0.6
FULL_QUOTE_SCORE = 3.0
"""A message is surely from a chunk if it has this many trigrams that occur in that chunk alone."""


def resolve_path(written: str, known: Sequence[str]) -> list[str]:
    """Return those of a repository's paths that a path from any machine most likely stands for.

    One of the two must end in the whole of the other. An installed package may share a file's name with the project,
    so there the path within the package must be found whole.
    """
    own = _CRATE_VERSION.sub("", _INSTALLED.sub("", written))
    if own == written and _STANDARD_LIBRARY.search(written):
        return []
    parts = [part for part in own.split("/") if part not in ("", ".", "..")]
    shared = {path: _common_suffix(parts, path.split("/")) for path in known}
    fitting = {
        path: count
        for path, count in shared.items()
        if count == len(parts) or (own == written and (count == path.count("/") + 1 or count >= 2))
    }
    return [path for path, count in fitting.items() if count == max(fitting.values())]


def _common_suffix(one: Sequence[str], other: Sequence[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(reversed(one), reversed(other), strict=False))))


@dataclass(frozen=True)
class NameMatches:
    """The rows that a query names. A name that fits several rows is shared among them."""

    view: IndexView
    query: Query

    @cached_property
    def files(self) -> SparseVector:
        return self._files(self.query.names)

    @cached_property
    def headline_files(self) -> SparseVector:
        """The files that the headline names. In a bare paste, the innermost frame stands in for it."""
        if self.query.is_paste and len(self.frames.rows):
            return _split_weights([self.file_rows[self.view.index.rows["path"][self.frames.top_rows(1)]]], [1])
        return self.files if self.query.headline is self.query else self._files(self.query.headline.names)

    @cached_property
    def frames(self) -> SparseVector:
        """The function of each frame, else the chunk at its line. The innermost counts most."""
        resolved = list(filter(len, map(self._frame_rows, self.query.frames)))
        return _split_weights(resolved, [1 / depth for depth in range(1, len(resolved) + 1)])

    @cached_property
    def symbols(self) -> SparseVector:
        return self._symbols(self.query.names)

    @cached_property
    def headline_symbols(self) -> SparseVector:
        return self.symbols if self.query.headline is self.query else self._symbols(self.query.headline.names)

    @cached_property
    def messages(self) -> SparseVector:
        """The chunks with a string literal that the query quotes."""
        lines = list(map(words, self.query.text.splitlines()))
        phrases = (term for line in lines for length in (2, 3) for term in phrase_terms(line, length))
        return rare_term_scores(self.view, self.view.index.literals, phrases)

    @cached_property
    def quoted(self) -> SparseVector:
        """`messages`, with weights from 0 to 1."""
        return SparseVector(self.messages.rows, self.messages.weights / (FULL_QUOTE_SCORE + self.messages.weights))

    @cached_property
    def compounds(self) -> SparseVector:
        """The chunks with an identifier that neighbouring words of the headline spell out."""
        return rare_term_scores(self.view, self.view.index.keywords, self.query.headline.compounds)

    @cached_property
    def file_rows(self) -> Ints:
        """The visible file's row for each code of a path, or -1."""
        rows = self.view.index.rows
        files = np.flatnonzero(rows["is_file"] & self.view.visible)
        file_rows = np.full(len(rows.paths.strings), -1)
        file_rows[rows["path"][files]] = files
        return file_rows

    def prominence(self, symbols: Ints) -> Floats:
        """Return how much each symbol's name counts: a method's says less than a class's or a function's."""
        return np.where(self.view.index.rows["is_member"][symbols], _MEMBER_WEIGHT, 1.0)

    def chunks_of(self, named: SparseVector) -> SparseVector:
        """Move the weights of symbols to the chunks in which they begin. Chunks keep their own."""
        defining = self.view.edges(named.rows).of_type(EdgeType.DEFINES.reverse)
        is_chunk = self.view.entries[named.rows]
        return SparseVector.of(
            np.concatenate([defining.target, named.rows[is_chunk]]),
            np.concatenate([named.weights[defining.source], named.weights[is_chunk]]),
        )

    def _files(self, names: Sequence[str]) -> SparseVector:
        found = [rows for name in names if len(rows := self._files_at(name.replace("\\", "/")))]
        return _split_weights(found, [1] * len(found))

    def _files_at(self, written: str) -> Ints:
        paths = self.view.index.rows.paths
        same_name = paths.by_file_name.get(written.rpartition("/")[2], ())
        row_of = {path: row for path in same_name if path and (row := self.file_rows[paths.codes[path]]) >= 0}
        return np.array([row_of[path] for path in resolve_path(written, list(row_of))], int)

    def _frame_rows(self, frame: Frame) -> Ints:
        rows = self.view.index.rows
        if not len(files := self._files_at(frame.path)):
            return self._by_function_name(frame)
        inside = self.view.edges(files).of_type(EdgeType.DEFINED_IN.reverse, EdgeType.PART_OF.reverse).target
        has_line = (rows["start_line"][inside] <= frame.line) & (frame.line <= rows["end_line"][inside])
        # The trace may come from another version, in which the lines have moved and the names have not.
        has_name = rows["symbol"][inside] == (rows.symbols.codes.get(frame.function) or -1)
        for fits in (has_name & has_line, has_name, has_line & self.view.entries[inside]):
            if fits.any():
                return inside[fits]
        return inside[self.view.entries[inside]][:1]

    def _by_function_name(self, frame: Frame) -> Ints:
        """Find a frame's function in a file of the same name, wherever a build or a container has put that."""
        rows = self.view.index.rows
        code = rows.symbols.codes.get(frame.function)
        # Python installs its sources as they are, so there an unknown path is another package's.
        if not code or "-packages/" in frame.path or _STANDARD_LIBRARY.search(frame.path):
            return np.zeros(0, int)
        found = np.flatnonzero((rows["symbol"] == code) & self.view.visible)
        names = [import_name(rows.paths.strings[path]) for path in rows["path"][found].tolist()]
        return found[[at for at, name in enumerate(names) if name == import_name(frame.path)]]

    def _symbols(self, names: Sequence[str]) -> SparseVector:
        rows = self.view.index.rows
        written = (_QUALIFIER.split(name)[-1:] if self.query.is_name else _QUALIFIER.split(name) for name in names)
        if not (codes := list(filter(None, map(rows.symbols.codes.get, chain.from_iterable(written))))):
            return SparseVector.of([], [])
        is_named = np.zeros(len(rows.symbols.strings), np.bool_)
        is_named[codes] = True
        found = np.flatnonzero(is_named.take(rows["symbol"]))
        found = found[self.view.visible[found]]
        # A test's fake does not make the real definition any less likely to be meant.
        _, name_of = np.unique(rows["symbol"][found], return_inverse=True)
        weights = self.prominence(found)
        total_by_name = np.bincount(name_of, np.where(rows["role"][found] == Role.SOURCE, weights, 0))
        return SparseVector(found, weights / np.maximum(total_by_name[name_of], weights))


def _split_weights(groups: Sequence[Ints], weights: Sequence[float]) -> SparseVector:
    """Share each weight among the rows of its group."""
    sizes = np.array(list(map(len, groups)), int)
    return SparseVector.of(np.concatenate([[], *groups]), np.repeat(np.divide(weights, sizes), sizes))
