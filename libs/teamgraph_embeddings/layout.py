"""Reads a model's folder, in the layouts of Optimum, Sentence Transformers and model2vec."""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal

from teamgraph_core.errors import Invalid

Pooling = Literal["mean", "cls", "max", "lasttoken"]

SMALL_FILES = (
    "config.json",
    "modules.json",
    "config_sentence_transformers.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
    "tokenizer.json",
    "0_StaticEmbedding/tokenizer.json",
)
_STATIC_WEIGHTS = ("model.safetensors", "0_StaticEmbedding/model.safetensors")
_ONNX_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_SAMPLES, _SAMPLE_BYTES = 64, 4096


def read_config(folder: Path, name: str) -> Any:
    """Read one of the model's JSON files. A missing one counts as an empty mapping."""
    try:
        return json.loads((folder / name).read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise Invalid(f"The model's file {folder / name} cannot be read: {error}.") from error


def has_module(folder: Path, kind: str) -> bool:
    return any(module.get("type", "").endswith(f".{kind}") for module in read_config(folder, "modules.json"))


def pick_weights(folder: Path, names: Collection[str]) -> str | None:
    """Choose the file to run among these names. The folder need only hold the small files."""
    model_type = read_config(folder, "config.json").get("model_type")
    static = [name for name in _STATIC_WEIGHTS if name in names]
    onnx = [name for name in _ONNX_WEIGHTS if name in names] + sorted(name for name in names if name.endswith(".onnx"))
    if model_type == "model2vec" or has_module(folder, "StaticEmbedding"):
        return next(iter(static), None)
    # A transformer's safetensors need PyTorch. Older model2vec folders name no type.
    return next(iter(onnx if model_type else onnx + static), None)


def find_weights(folder: Path) -> Path:
    """Return the weights file of a complete model. Raises Invalid."""
    files = [*folder.glob("*"), *folder.glob("onnx/*"), *folder.glob("0_StaticEmbedding/*")]
    name = pick_weights(folder, {file.relative_to(folder).as_posix() for file in files if file.is_file()})
    if name is None or not tokenizer_file(folder, folder / name).is_file():
        raise Invalid(
            f"{folder} holds no model that Teamgraph can run. It needs tokenizer.json, "
            "and either an .onnx file or a model2vec model.safetensors."
        )
    return folder / name


def tokenizer_file(folder: Path, weights: Path) -> Path:
    beside = weights.with_name("tokenizer.json")
    return beside if beside.is_file() else folder / "tokenizer.json"


def fingerprint(folder: Path) -> str:
    """Hash a model's content, regardless of its path. Weights are sampled, since they can be gigabytes."""
    weights = find_weights(folder)
    digest = hashlib.sha256()
    try:
        for path in [*(folder / name for name in SMALL_FILES), *sorted(weights.parent.glob(f"{weights.name}*"))]:
            if path.is_file():
                size = path.stat().st_size
                with path.open("rb") as file:
                    for offset in range(0, size, max(_SAMPLE_BYTES, size // _SAMPLES)):
                        file.seek(offset)
                        digest.update(file.read(_SAMPLE_BYTES))
    except OSError as error:
        raise Invalid(f"The model in {folder} cannot be read: {error}.") from error
    return digest.hexdigest()[:12]
