import subprocess
import sys

import pytest

from teamgraph_core.errors import Invalid
from teamgraph_embeddings.settings import describe


@pytest.fixture
def described(with_embedder, monkeypatch):
    def run(variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return describe()

    return run


@pytest.mark.parametrize(
    ("variables", "start"),
    [
        ({}, "Xenova/all-MiniLM-L6-v2 (downloaded once"),
        ({"TEAMGRAPH_EMBEDDER": "", "VOYAGE_API_KEY": ""}, "Xenova/"),
        ({"VOYAGE_API_KEY": "k"}, "Voyage AI, voyage-4 (indexed text and queries leave this machine)"),
        ({"VOYAGE_API_KEY": "k", "TEAMGRAPH_EMBEDDER": "voyage:voyage-code-3"}, "Voyage AI, voyage-code-3"),
        ({"VOYAGE_API_KEY": "k", "TEAMGRAPH_EMBEDDER": "org/model"}, "org/model"),
        ({"VOYAGE_API_KEY": "k", "TEAMGRAPH_EMBEDDER": "None"}, "none"),
    ],
)
def test_the_choice_is_described(described, variables, start):
    assert described(variables).startswith(start)


@pytest.mark.parametrize(
    ("variables", "fix"),
    [
        ({"TEAMGRAPH_EMBEDDER": "voyage"}, "VOYAGE_API_KEY is not set"),
        ({"TEAMGRAPH_EMBEDDER": "/no/such/folder"}, "not a folder"),
        ({"TEAMGRAPH_EMBEDDER": "minilm"}, "a Hugging Face name such as"),
        ({"TEAMGRAPH_EMBEDDER_POOLING": "average"}, "TEAMGRAPH_EMBEDDER_POOLING: .*'mean'"),
    ],
)
def test_a_bad_choice_names_the_fix(described, variables, fix):
    with pytest.raises(Invalid, match=fix):
        described(variables)


def test_describing_imports_no_model_library():
    program = "import sys; from teamgraph_embeddings.settings import describe; describe(); print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "onnxruntime", "tokenizers", "huggingface_hub", "voyageai"} & set(imported.split())
