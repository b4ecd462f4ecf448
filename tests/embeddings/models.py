"""A tiny ONNX model, and ways to check its vectors."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WORDS = ["[UNK]", "query", "passage", "invoices", "round", "half", "even"]
TABLE = np.random.default_rng(1).standard_normal((len(WORDS), 8)).astype(np.float32)
TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {"type": "Whitespace"},
    "model": {"type": "WordLevel", "vocab": {word: row for row, word in enumerate(WORDS)}, "unk_token": "[UNK]"},
}


def onnx_model(folder, configs=None, table=TABLE):
    """A real ONNX model whose output for each token is its row of the table."""
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "lookup",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["batch", "tokens"])],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, ["batch", "tokens", 8])],
        [numpy_helper.from_array(table, "table")],
    )
    for name, config in {"tokenizer.json": TOKENIZER, **(configs or {})}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(config), encoding="utf-8-sig")
    onnx.save(
        helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)]), folder / "model.onnx"
    )
    return folder


def rows(text):
    return TABLE[[WORDS.index(word) for word in text.split()]]


def assert_parallel(actual, expected):
    np.testing.assert_allclose(actual, expected / np.linalg.norm(expected), atol=1e-5)


def documents(*texts):
    return lambda embedder: embedder.embed_documents(texts)
