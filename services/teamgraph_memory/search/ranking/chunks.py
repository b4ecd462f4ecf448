"""Chooses the chunks that stand for the ranked files."""

from typing import NamedTuple

import numpy as np

from teamgraph_memory.index.adjacency import EdgeType
from teamgraph_memory.index.arrays import Floats, Ints, Mask, SparseVector, group_max, normalized
from teamgraph_memory.index.roles import Role
from teamgraph_memory.search.retrieval.files import FileCandidates
from teamgraph_memory.search.retrieval.names import FULL_QUOTE_SCORE


class Chunks(NamedTuple):
    """Parallel arrays, with the chunks of each file together and the best of them first."""

    rows: Ints
    file: Ints
    """A position among the candidate files."""
    rank_in_file: Ints
    is_exact: Mask
    """Whether a frame, a quoted message or a name in the headline leads to this chunk and to no other."""
    symbol: Ints
    """The row of the chunk's definition that the query names, or -1."""


def choose_chunks(files: FileCandidates, chosen: Ints) -> Chunks:
    """Order the matching chunks of the chosen candidates. A file that only the graph reached gives a single chunk."""
    view, matches, names = files.view, files.matches, files.names
    parts = files.edges.of_type(EdgeType.PART_OF.reverse)
    file, _, rows = parts.where(matches.selection[parts.target] & np.isin(parts.source, chosen, kind="table"))
    frames, in_headline = names.chunks_of(names.frames).at(rows), names.chunks_of(names.headline_symbols).at(rows)
    quoted = np.minimum(names.messages.at(rows) / FULL_QUOTE_SCORE, 1)
    by_symbol = _best_symbol(files, files.symbol_overlap, rows) + _best_symbol(files, names.symbols, rows) / 2
    compounds = normalized(names.compounds.at(rows))
    evidence = matches.keyword[rows] + by_symbol + in_headline + quoted + np.sqrt(frames) + compounds / 2
    is_exact = (frames >= 1) | (in_headline >= 1) | (quoted >= 1)
    # A file's first chunk mostly holds imports, which repeat the names of everything else.
    defines_nothing = view.edges(rows).of_type(EdgeType.DEFINES).counts(len(rows)) == 0
    is_preamble = (view.index.rows["start_line"][rows] == 1) & defines_nothing & (files.roles[file] == Role.SOURCE)
    score = (evidence + matches.vector[rows]) * np.where(is_preamble, 0.5, 1)
    ordered = np.lexsort((-score, ~(is_exact | (frames > 0)), file))
    rank_in_file = np.arange(len(ordered)) - np.searchsorted(file[ordered], file[ordered])
    is_kept = (rank_in_file == 0) | (evidence[ordered] > 0) | np.isin(rows[ordered], matches.top)
    kept = ordered[is_kept]
    return Chunks(rows[kept], file[kept], rank_in_file[is_kept], is_exact[kept], _named_symbols(files, rows[kept]))


def _best_symbol(files: FileCandidates, symbols: SparseVector, chunks: Ints) -> Floats:
    """Return the greatest weight among the symbols that begin in each chunk."""
    defining = files.view.edges(symbols.rows).of_type(EdgeType.DEFINES.reverse)
    rows, inverse = np.unique(defining.target, return_inverse=True)
    return SparseVector(rows, group_max(inverse, symbols.weights[defining.source], len(rows))).at(chunks)


def _named_symbols(files: FileCandidates, chunks: Ints) -> Ints:
    names = files.names
    # The later of two for one chunk wins: a frame's function, and of those the innermost.
    symbols = np.concatenate([each.rows[np.argsort(each.weights)] for each in (names.headline_symbols, names.frames)])
    defining = files.view.edges(symbols).of_type(EdgeType.DEFINES.reverse)
    symbol_of = dict(zip(defining.target.tolist(), symbols[defining.source].tolist(), strict=True))
    return np.array([symbol_of.get(chunk, -1) for chunk in chunks.tolist()], int)
