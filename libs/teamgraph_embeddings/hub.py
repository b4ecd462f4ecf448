"""Models from Hugging Face, kept in its usual cache."""

import contextlib
import os
from pathlib import Path

from teamgraph_core.errors import Invalid, Unavailable
from teamgraph_embeddings.layout import SMALL_FILES, find_weights, pick_weights


def fetch(name: str) -> Path:
    """Return a model's folder, and download it unless it is cached. A cached model causes no network call."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    # The client reads those variables when it is imported.
    from huggingface_hub import try_to_load_from_cache

    for file in SMALL_FILES:
        if isinstance(cached := try_to_load_from_cache(name, file), str):
            with contextlib.suppress(Invalid):
                find_weights(folder := _root(cached, file))
                return folder
    try:
        return _download(name)
    except Invalid:
        raise
    except Exception as error:  # The hub's client raises its own errors, its HTTP library's and the disk's.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise Unavailable(
            f"{name} could not be downloaded from Hugging Face ({cause[:200]}). "
            "Check the name and the network, or set TEAMGRAPH_EMBEDDER to a model's folder or to none."
        ) from error


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download, list_repo_files

    available = list_repo_files(name)
    folders = [_root(hf_hub_download(name, file), file) for file in SMALL_FILES if file in available]
    weights = pick_weights(folders[0], available) if folders else None
    if weights is None:
        raise Invalid(f"{name} has neither ONNX nor model2vec weights. Set TEAMGRAPH_EMBEDDER to an ONNX export of it.")
    # The weights come last, after any external data of theirs, so that their presence means a complete model.
    for file in sorted((file for file in available if file.startswith(weights)), reverse=True):
        hf_hub_download(name, file)
    return folders[0]


def _root(path: str, file: str) -> Path:
    return Path(path).parents[file.count("/")]
