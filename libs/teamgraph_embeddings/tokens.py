"""A model's tokenizer."""

import json
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from teamgraph_embeddings.layout import read_config


class Tokens:
    """Cuts a text at a length and never pads it, whatever the file was saved with."""

    def __init__(self, file: Path, most_tokens: int) -> None:
        config = read_config(file.parent, file.name)
        config["padding"] = None
        config["truncation"] = {
            "direction": "Right",
            "max_length": most_tokens,
            "strategy": "LongestFirst",
            "stride": 0,
        }
        tokenizer = Tokenizer.from_str(json.dumps(config))
        # From version 1.0 on, a tokenizer is compiled before it encodes.
        self._tokenizer: Any = getattr(tokenizer, "compile", lambda: tokenizer)()
        unknown = config["model"].get("unk_token")
        self.unknown: int | None = self._tokenizer.token_to_id(unknown) if unknown else config["model"].get("unk_id")

    def ids(self, text: str, *, special: bool) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=special).ids)
