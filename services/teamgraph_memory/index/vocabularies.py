"""The paths and the names of symbols in an index, each with a small number."""

from abc import ABC, abstractmethod
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from teamgraph_memory.index.arrays import Ints
from teamgraph_memory.index.terms import stem_term, stems

_STEMS_A_NAME = 8
"""Of a longer name, only the first count as shared with a query."""


class Vocabulary(ABC):
    """Strings that many rows share. 0 is the empty string."""

    def __init__(self, strings: list[str]) -> None:
        self.strings = strings or [""]
        self.codes = {string: code for code, string in enumerate(self.strings)}

    def add(self, string: str) -> int:
        if string not in self.codes:
            self.codes[string] = len(self.strings)
            self.strings.append(string)
            self._describe(string)
        return self.codes[string]

    @abstractmethod
    def _describe(self, string: str) -> None:
        """Note what a search will ask about a new string."""


class Paths(Vocabulary):
    def __init__(self, strings: list[str]) -> None:
        super().__init__(strings)
        self._by_file_name: dict[str, list[str]] = defaultdict(list)
        for path in self.strings:
            self._describe(path)

    def named(self, file_name: str) -> Sequence[str]:
        """Return the paths that end in this file name."""
        return self._by_file_name.get(file_name, ())

    def _describe(self, string: str) -> None:
        self._by_file_name[string.rpartition("/")[2]].append(string)


class Symbols(Vocabulary):
    """Each name is stemmed as it arrives: a search compares hundreds, and has no time for that."""

    def __init__(self, strings: list[str], saved_stems: Ints | None = None) -> None:
        super().__init__(strings)
        self._stems = array("I", b"" if saved_stems is None else saved_stems.tobytes())
        """For each name, how many stems it has, and then the terms of the distinct ones, padded with zeros."""
        if saved_stems is None:
            for name in self.strings:
                self._describe(name)

    def stems_shared(self, codes: Ints, asked: Iterable[str]) -> tuple[Ints, Ints]:
        """For each of these names, how many of the stems it has, and how many it has in all."""
        lines, sought = self._lines(codes), np.array(sorted(map(stem_term, asked)) or [1], np.uint32)
        is_asked = sought.take(sought.searchsorted(lines[:, 1:]), mode="clip") == lines[:, 1:]
        return np.count_nonzero(is_asked, axis=1), lines[:, 0]

    def stem_terms(self, codes: Ints) -> set[int]:
        """Return the terms of all the stems in these names."""
        return set(self._lines(codes)[:, 1:].ravel().tolist())

    def _lines(self, codes: Ints) -> Ints:
        return np.frombuffer(self._stems, np.uint32).reshape(-1, 1 + _STEMS_A_NAME)[codes]

    def saved_stems(self) -> Ints:
        return np.array(self._stems, np.uint32)

    def _describe(self, string: str) -> None:
        found = stems(string)
        terms = [*map(stem_term, dict.fromkeys(found)), *[0] * _STEMS_A_NAME]
        self._stems.extend([len(found), *terms[:_STEMS_A_NAME]])
