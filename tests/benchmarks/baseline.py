"""Plain BM25 over whole source files or commit messages, which shares no code with the product's search."""

import math
import re
from collections import Counter
from functools import lru_cache

from tests.benchmarks.histories import is_source

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_K1, _B = 1.2, 0.75


class Bm25:
    def __init__(self, counts):
        """Take each document's word counts, by its name."""
        self._counts = counts
        self._lengths = {name: counts.total() for name, counts in self._counts.items()}

    def search(self, text):
        """Return the names, best first."""
        scores, average = Counter(), sum(self._lengths.values()) / len(self._lengths)
        for word, asked in Counter(_words(text)).items():
            holders = {name: counts[word] for name, counts in self._counts.items() if word in counts}
            idf = math.log1p((len(self._counts) - len(holders) + 0.5) / (len(holders) + 0.5))
            for name, times in holders.items():
                saturation = _K1 * (1 - _B + _B * self._lengths[name] / average)
                scores[name] += asked * idf * times * (_K1 + 1) / (times + saturation)
        return [name for name, _ in scores.most_common()]


class Baseline(Bm25):
    def __init__(self, root):
        paths = (file.relative_to(root).as_posix() for file in root.rglob("*") if file.is_file())
        super().__init__({path: _counted(path, (root / path).read_bytes()) for path in paths if is_source(path)})


class MessageBaseline(Bm25):
    def __init__(self, messages):
        """Take the commit messages by hash."""
        super().__init__({hash: Counter(_words(message)) for hash, message in messages.items()})


@lru_cache(maxsize=5000)
def _counted(path, content):
    return Counter(_words(f"{path} {content.decode(errors='replace')}"))


def _words(text):
    return [word.lower() for word in _WORD.findall(text)]
