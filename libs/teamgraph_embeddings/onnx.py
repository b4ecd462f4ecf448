"""A transformer run by ONNX Runtime."""

import copy
import os
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from teamgraph_core.errors import Invalid
from teamgraph_embeddings.layout import Pooling, has_module, read_config, tokenizer_file
from teamgraph_embeddings.port import Vectors, normalize
from teamgraph_embeddings.settings import EmbedderSettings
from teamgraph_embeddings.tokens import TextTokenizer

_DEFAULT_TOKENS, _MAX_TOKENS = 256, 512
_POOLING_FLAGS: dict[str, Pooling] = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_lasttoken": "lasttoken",
}


class OnnxModel:
    """Runs one text at a time: an int8 model scales by the whole batch, so batch mates would change a vector."""

    batch_size = 16

    def __init__(self, folder: Path, weights: Path, settings: EmbedderSettings, threads: int) -> None:
        self._weights = weights
        self._session = _open_session(weights, threads)
        self._inputs = {
            given.name: np.int32 if given.type == "tensor(int32)" else np.int64 for given in self._session.get_inputs()
        }
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        if self._output != "sentence_embedding" and has_module(folder, "Dense"):
            raise Invalid(f"{weights} lacks the model's dense layer. Export it with a sentence_embedding output.")

        tokens = read_config(folder, "sentence_bert_config.json").get("max_seq_length") or _DEFAULT_TOKENS
        self._tokenizer = TextTokenizer(tokenizer_file(folder, weights), min(tokens, _MAX_TOKENS))

        self._pooling = settings.embedder_pooling or _pooling(read_config(folder, "1_Pooling/config.json"))
        prompts = read_config(folder, "config_sentence_transformers.json").get("prompts") or {}
        self.query_prefix: str = settings.embedder_query_prefix or prompts.get("query") or ""
        self.document_prefix: str = (
            settings.embedder_document_prefix or prompts.get("document") or prompts.get("passage") or ""
        )

    def for_background(self) -> Self:
        """Return a copy that runs on its caller's thread alone, and so at its caller's priority.

        It shares the tokenizer, and has no memory arena, which would keep what its longest texts needed.
        """
        model = copy.copy(self)
        model._session = _open_session(self._weights, threads=1, use_arena=False)
        return model

    def encode(self, text: str) -> Vectors:
        vector: Vectors = self.encode_ids(np.array([self._tokenizer.ids(text, special=True)]))[0]
        return normalize(vector)

    def encode_ids(self, ids: NDArray[np.int64]) -> Vectors:
        """Embed rows of token ids, all of one length. The vectors are not normalised."""
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.indices(ids.shape)[1],
        }
        feed = {name: known[name].astype(dtype) for name, dtype in self._inputs.items() if name in known}
        outputs = self._session.run([self._output], feed)[0]
        return np.stack([output if output.ndim == 1 else _pool(output, self._pooling) for output in outputs])


def _open_session(weights: Path, threads: int, *, use_arena: bool = True) -> Any:
    # ONNX Runtime reads this when it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.enable_cpu_mem_arena = use_arena
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])


def _pooling(config: dict[str, Any]) -> Pooling:
    for flag, pooling in _POOLING_FLAGS.items():
        if config.get(flag) or config.get("pooling_mode") == pooling:
            return pooling
    return "mean"


def _pool(tokens: Vectors, pooling: Pooling) -> Any:
    if pooling in ("cls", "lasttoken"):
        return tokens[0 if pooling == "cls" else -1]
    return tokens.max(axis=0) if pooling == "max" else tokens.mean(axis=0, dtype=np.float32)
