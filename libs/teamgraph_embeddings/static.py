"""A model2vec model: a text's vector is the mean of its tokens' rows in one table."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from teamgraph_core.errors import Invalid
from teamgraph_embeddings.layout import read_config, tokenizer_file
from teamgraph_embeddings.port import Vectors, unit

_MOST_TOKENS = 512


class StaticModel:
    batch_size = 256
    query_prefix = document_prefix = ""

    def __init__(self, folder: Path, weights: Path) -> None:
        tensors = load_file(weights)
        table = tensors.get("embeddings", tensors.get("embedding.weight"))
        if table is None:
            raise Invalid(f"{weights} is not a model2vec model. Use an ONNX export of a transformer.")
        self._table = table
        # A model with a quantized vocabulary maps tokens to shared rows, and weights each token.
        self._rows = tensors.get("mapping")
        self._weights = tensors.get("weights")

        file = tokenizer_file(folder, weights)
        self._tokenizer = Tokenizer.from_file(str(file))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        vocabulary = read_config(file.parent, file.name)["model"]
        unknown = vocabulary.get("unk_token")
        self._unknown = self._tokenizer.token_to_id(unknown) if unknown else vocabulary.get("unk_id")

    def encode(self, text: str) -> Vectors:
        ids = [token for token in self._tokenizer.encode(text, add_special_tokens=False).ids if token != self._unknown]
        rows = self._table[ids if self._rows is None else self._rows[ids]].astype(np.float32)
        if self._weights is not None:
            rows *= self._weights[ids][:, None]
        return unit(rows.sum(axis=0))
