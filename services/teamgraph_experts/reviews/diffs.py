"""Shows a diff to a model, and finds the lines that it quotes."""

import json
from collections.abc import Sequence
from itertools import groupby

from teamgraph_contracts.operations.experts import DiffLine
from teamgraph_core.excerpts import one_line, shortened
from teamgraph_core.redaction import redact

_MIN_PART_CHARS = 12
_MAX_REASON_CHARS = 400


def redacted(lines: Sequence[DiffLine]) -> list[DiffLine]:
    """Redact the lines as one text, since a key may span several."""
    texts = redact("\n".join(line.text.replace("\n", " ") for line in lines)).split("\n")
    return [line.replace(text=text) for line, text in zip(lines, texts, strict=False)]


def render(lines: Sequence[DiffLine]) -> str:
    """Return the diff without line numbers, so that it reads the same after a rebase."""
    rows = []
    for path, group in groupby(lines, key=lambda line: line.path):
        rows.append(f"File {json.dumps(redact(path), ensure_ascii=False)}")
        following = 1
        for line in group:
            if line.sign != "-":
                rows += ["..."] if line.number > following else []
                following = line.number + 1
            rows.append(line.sign + line.text)
    return "\n".join(rows)


def quoted_lines(lines: Sequence[DiffLine], quote: str, path: str) -> list[int]:
    """Return the positions of the lines that a quote is, or is a good part of. Those of the named file come first."""
    parts = [part for row in quote.splitlines() for part in (one_line(row), one_line(row.strip().removeprefix("+")))]
    parts = [part for part in dict.fromkeys(parts) if any(map(str.isalnum, part))]
    texts = [one_line(line.text) for line in lines]
    found = [index for part in parts for index, text in enumerate(texts) if text == part] or [
        index for part in parts if len(part) >= _MIN_PART_CHARS for index, text in enumerate(texts) if part in text
    ]
    return [index for index in found if lines[index].path == path] or found


def without_lines(reason: str, lines: Sequence[DiffLine]) -> str:
    """Return a reason that is fit to store and to show: short, and with no line of the change in it."""
    reason = one_line(redact(reason))
    for text in sorted({one_line(line.text) for line in lines}, key=len, reverse=True):
        if len(text) >= _MIN_PART_CHARS:
            reason = reason.replace(text, "…")
    return shortened(reason, _MAX_REASON_CHARS)
