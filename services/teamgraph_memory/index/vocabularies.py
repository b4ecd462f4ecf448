"""The paths and the symbol names in an index, each interned as a small number: its code."""

from array import array
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from teamgraph_memory.index.arrays import Ints
from teamgraph_memory.index.terms import stems, term_id

_STEMS_PER_NAME = 8
"""Of a longer name, only the first stems can match a query."""


class Vocabulary:
    """Strings that many rows share. Code 0 is the empty string."""

    def __init__(self, strings: list[str]) -> None:
        self.strings = strings or [""]
        self.codes = {string: code for code, string in enumerate(self.strings)}

    def add(self, string: str) -> int:
        if string not in self.codes:
            self.codes[string] = len(self.strings)
            self.strings.append(string)
            self._index(string)
        return self.codes[string]

    def _index(self, string: str) -> None:
        """Add a new string to the lookup tables of a subclass."""


class Paths(Vocabulary):
    def __init__(self, strings: list[str]) -> None:
        super().__init__(strings)
        self.by_file_name: dict[str, list[str]] = defaultdict(list)
        for path in self.strings:
            self._index(path)

    def _index(self, string: str) -> None:
        self.by_file_name[string.rpartition("/")[2]].append(string)


class Symbols(Vocabulary):
    """Each name is stemmed as it arrives: a search compares hundreds, and has no time for that."""

    def __init__(self, strings: list[str], saved_stems: Ints | None) -> None:
        super().__init__(strings)
        self.stems = array("I", [0] * (1 + _STEMS_PER_NAME) if saved_stems is None else saved_stems.tobytes())
        """For each name, how many stems it has, and then the terms of the distinct ones, padded with zeros."""

    def shared_stems(self, codes: Ints, query_stems: Iterable[str]) -> tuple[Ints, Ints]:
        """Return, for each of these names, how many of the query's stems it has, and how many it has in all."""
        # The 1 keeps the array from being empty, and is not the 0 that pads a record.
        records, wanted = self._records(codes), np.array(sorted(map(term_id, query_stems)) or [1], np.uint32)
        is_shared = wanted.take(wanted.searchsorted(records[:, 1:]), mode="clip") == records[:, 1:]
        return np.count_nonzero(is_shared, axis=1), records[:, 0]

    def terms(self, codes: Ints) -> set[int]:
        """Return the terms of all the stems in these names."""
        return set(self._records(codes)[:, 1:].ravel().tolist())

    def _records(self, codes: Ints) -> Ints:
        return np.frombuffer(self.stems, np.uint32).reshape(-1, 1 + _STEMS_PER_NAME)[codes]

    def _index(self, string: str) -> None:
        found = stems(string)
        terms = [*map(term_id, dict.fromkeys(found)), *[0] * _STEMS_PER_NAME]
        self.stems.extend([len(found), *terms[:_STEMS_PER_NAME]])
