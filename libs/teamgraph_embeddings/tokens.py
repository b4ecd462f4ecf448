"""A model's tokenizer."""

import json
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from teamgraph_embeddings.layout import read_config

_CACHED_WORDS = 50_000
_MAX_CACHED_CHARS = 40


class TextTokenizer:
    """Truncates a text and never pads it, whatever the file was saved with."""

    def __init__(self, file: Path, max_tokens: int) -> None:
        config = read_config(file.parent, file.name)
        config["padding"] = None
        config["truncation"] = {"direction": "Right", "max_length": max_tokens, "strategy": "LongestFirst", "stride": 0}
        tokenizer = Tokenizer.from_str(json.dumps(config))
        # From version 1.0 on, a tokenizer is compiled before it encodes.
        self._tokenizer: Any = getattr(tokenizer, "compile", lambda: tokenizer)()
        unknown = config["model"].get("unk_token")
        self.unknown: int | None = self._tokenizer.token_to_id(unknown) if unknown else config["model"].get("unk_id")
        self._max_tokens = max_tokens
        self._word_by_word = _reads_word_by_word(config)
        self._cached_ids = lru_cache(maxsize=_CACHED_WORDS)(self._encode)

    def ids(self, text: str, *, special: bool) -> list[int]:
        if special or not self._word_by_word:
            return self._encode(text, special)
        # The tokenizer keeps nothing between calls, and most words of a text have been seen before.
        words = filter(None, text.replace("\n", " ").split(" "))
        ids = (self._cached_ids(word) if len(word) <= _MAX_CACHED_CHARS else self._encode(word) for word in words)
        return list(islice(chain.from_iterable(ids), self._max_tokens))

    def _encode(self, text: str, special: bool = False) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=special).ids)


def _reads_word_by_word(config: dict[str, Any]) -> bool:
    """Return whether no token depends on what lies beyond a space, as in BERT's tokenizer."""
    steps = [(config.get(step) or {}).get("type") for step in ("normalizer", "pre_tokenizer")]
    phrases = any(len(token["content"].split()) != 1 for token in config.get("added_tokens", ()))
    return steps == ["BertNormalizer", "BertPreTokenizer"] and not phrases
