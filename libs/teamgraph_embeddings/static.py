"""A model2vec model: a text's vector is the mean of its tokens' rows in one table."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from teamgraph_core.errors import Invalid
from teamgraph_embeddings.layout import tokenizer_file
from teamgraph_embeddings.port import Vectors, normalize
from teamgraph_embeddings.tokens import TextTokenizer

_MAX_TOKENS = 512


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
        self._tokenizer = TextTokenizer(tokenizer_file(folder, weights), _MAX_TOKENS)

    def encode(self, text: str) -> Vectors:
        ids = np.array(self._tokenizer.ids(text, special=False), np.intp)
        ids = ids[ids != self._tokenizer.unknown]
        rows = self._table.take(ids if self._rows is None else self._rows[ids], axis=0).astype(np.float32, copy=False)
        if self._weights is not None:
            rows *= self._weights[ids][:, None]
        return normalize(rows.sum(axis=0))
