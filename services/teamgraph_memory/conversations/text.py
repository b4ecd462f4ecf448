"""Cleans a turn's text, and splits a long one into windows."""

import re

WINDOW_WORDS = 512
OVERLAP_WORDS = 64

# Gemini CLI escapes angle brackets as entities, and some clients' JSON does as code points.
_OPEN, _CLOSE = r"(?:<|&lt;|\\u003c)", r"(?:>|&gt;|\\u003e)"
_TAG = re.compile(rf"{_OPEN}(/?)teamgraph-context\b[^<>\n]{{0,200}}?{_CLOSE}", re.IGNORECASE)
# Chinese, Japanese and pasted binary data have no spaces, so a word's length is bounded.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|\S{1,40}")


def strip_injected(text: str) -> str:
    """Remove the blocks that our hooks injected, which must never be stored as new memory."""
    kept, resume = [], 0
    opening: re.Match[str] | None = None
    for tag in _TAG.finditer(text):
        starts_line = text[tag.start() - 1 : tag.start()] in ("", "\n")
        if not tag[1]:
            # Someone who only talks about the tag writes it inside a sentence, and a real block may follow.
            if opening is None or (starts_line and not _starts_block(opening)):
                opening = tag
        elif opening:
            kept.append(text[resume : opening.start()])
            resume, opening = tag.end(), None
    # A client may have cut the block short.
    kept.append(text[resume : opening.start() if opening and _starts_block(opening) else None])
    return "".join(kept).strip()


def windows(text: str) -> list[str]:
    """Split a text into overlapping runs of words, keeping their spacing."""
    spans = [word.span() for word in _WORD.finditer(text)]
    starts = range(0, max(len(spans) - OVERLAP_WORDS, 1), WINDOW_WORDS - OVERLAP_WORDS) if spans else ()
    return [text[spans[start][0] : spans[min(start + WINDOW_WORDS, len(spans)) - 1][1]] for start in starts]


def _starts_block(tag: re.Match[str]) -> bool:
    return tag.string[tag.end() : tag.end() + 1] in ("\n", "\r")
