"""Distils a transformer into a static model, by model2vec's method: one vector for each token of its vocabulary.

It runs as a program, with the arguments SOURCE TARGET THREADS, since a service would keep the memory that it takes.
"""

import math
import shutil
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file

from teamgraph_core.local.locks import locked
from teamgraph_embeddings.layout import find_weights, read_config, tokenizer_file
from teamgraph_embeddings.onnx import OnnxModel
from teamgraph_embeddings.port import Vectors
from teamgraph_embeddings.settings import EmbedderSettings
from teamgraph_embeddings.tokens import TextTokenizer

# An int8 model scales by the whole batch, so every machine must form the same batches.
_BATCH = 64
# Keeps whitening from magnifying the directions that hold only noise. It is a share of the mean variance.
_VARIANCE_FLOOR = 0.01
_SIF_COEFFICIENT = 1e-5
_INT8_MAX = 127


def distil(source: Path, target: Path, threads: int) -> None:
    """Write the static model of a BERT-like ONNX model. The folder `target` appears complete or not at all."""
    weights = find_weights(source)
    tokenizer = tokenizer_file(source, weights)
    # The user's pooling and prefixes are left out, since they are no part of the static model's name.
    model = OnnxModel(source, weights, EmbedderSettings.model_construct(), threads)
    inputs = _each_token_alone(tokenizer)
    batches = [model.encode_ids(inputs[start : start + _BATCH]) for start in range(0, len(inputs), _BATCH)]
    _save(whiten(np.concatenate(batches)), tokenizer, target)


def whiten(vectors: Vectors) -> Vectors:
    """Centre the rows and give every direction the same variance, by ZCA whitening.

    PCA would also rotate them, onto axes whose signs and order can flip with rounding. ZCA keeps the model's own
    axes, so tables made on two machines agree.
    """
    centred = vectors - vectors.mean(axis=0)
    variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64) / len(centred))
    transform = (axes / np.sqrt(variances + _VARIANCE_FLOOR * variances.mean())) @ axes.T
    whitened: Vectors = centred @ transform.astype(np.float32)
    return whitened


def _each_token_alone(tokenizer: Path) -> NDArray[np.int64]:
    """Make one input for each token of the vocabulary, between the tokens that start and end a text."""
    start, end = TextTokenizer(tokenizer, max_tokens=2).ids("", special=True)
    count = len(read_config(tokenizer.parent, tokenizer.name)["model"]["vocab"])
    return np.column_stack([np.full(count, start), np.arange(count), np.full(count, end)])


def _sif_weights(count: int) -> Vectors:
    """Weight common tokens down. A vocabulary is sorted by frequency, so Zipf's law estimates each token's."""
    frequencies = 1 / np.arange(2, count + 2, dtype=np.float32)
    return np.asarray(_SIF_COEFFICIENT / (_SIF_COEFFICIENT + frequencies / frequencies.sum()), np.float32)


def _save(table: Vectors, tokenizer: Path, target: Path) -> None:
    """Write model2vec's layout. The rows are int8 to save memory, and each row's scale goes into its weight."""
    scales = np.abs(table).max(axis=1) / _INT8_MAX
    tensors = {
        "embeddings": np.rint(table / scales[:, None]).astype(np.int8),
        "weights": scales * _sif_weights(len(table)),
    }
    draft = target.with_name(f"{target.name}.draft")
    draft.mkdir(exist_ok=True)
    save_file(tensors, draft / "model.safetensors")
    shutil.copyfile(tokenizer, draft / "tokenizer.json")
    draft.rename(target)


def main(source: str, target: str, threads: str) -> None:
    """Distil the model, unless another process does so first."""
    with locked(Path(target).with_name("lock"), wait_s=math.inf):
        if not Path(target).is_dir():
            distil(Path(source), Path(target), int(threads))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OSError as error:
        sys.exit(f"{error}. Set TEAMGRAPH_CACHE to a writable folder with free space.")
