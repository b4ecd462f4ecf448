"""A real language model on loopback: SmolLM2-135M-Instruct under llama.cpp's `llama-server`."""

import contextlib
import json
import shutil
import subprocess
from pathlib import Path

import gguf
import httpx
import numpy as np
import safetensors
from huggingface_hub import snapshot_download

from teamgraph_runtime.settings import cache_folder
from tests.support.deployment import free_port
from tests.support.neo4j import skip_unless_in_ci
from tests.support.waiting import eventually

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@contextlib.contextmanager
def llama_server(log):
    """Yields the base URL of its OpenAI-compatible API. It always picks the likeliest token."""
    if not shutil.which("llama-server"):
        skip_unless_in_ci("The test of a real model needs llama.cpp, and `llama-server` is not on the PATH.")
    port = free_port()
    command = ["llama-server", "--model", _model_file(), "--host", "127.0.0.1", "--port", str(port), "--jinja"]
    command += ["--ctx-size", "4096", "--parallel", "1", "--threads", "1", "--temp", "0", "--repeat-penalty", "1.1"]
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:

        def is_ready():
            assert server.poll() is None, log.read_text(errors="replace")
            with contextlib.suppress(httpx.TransportError):
                return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success

        try:
            eventually(is_ready)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def _model_file():
    file = cache_folder() / "models" / "smollm2-135m-instruct.gguf"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        folder = Path(snapshot_download(MODEL, allow_patterns=["config.json", "tokenizer*.json", "model.safetensors"]))
        _convert(folder, partial := file.with_suffix(".partial"))
        partial.replace(file)
    return file


def _convert(folder, file):
    """llama.cpp's own converter needs PyTorch, and is not among its binaries."""
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(file, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_eos_token_id(config["eos_token_id"])
    _add_tokenizer(writer, folder)
    _add_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_add_bos_token(False)
    writer.add_chat_template(json.loads((folder / "tokenizer_config.json").read_bytes())["chat_template"])


def _add_weights(writer, folder, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    kinds = gguf.GGMLQuantizationType
    for name, stored in safetensors.deserialize((folder / "model.safetensors").read_bytes()):
        weights = gguf.dequantize(np.frombuffer(stored["data"], np.uint8), kinds.BF16).reshape(stored["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # Transformers rotates a head's two halves against each other, and llama.cpp its neighbouring rows.
            weights = weights.reshape(-1, 2, head_size // 2, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kind = kinds.Q8_0 if weights.ndim == 2 else kinds.F32
        writer.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)
