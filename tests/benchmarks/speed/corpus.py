"""Real code to measure on: the Python sources of the installed dependencies, which constraints.txt pins."""

import random
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
from model2vec import StaticModel
from tokenizers import Tokenizer

from teamgraph_embeddings import hub
from teamgraph_embeddings.layout import find_weights, tokenizer_file
from teamgraph_embeddings.settings import DEFAULT_MODEL

PROMPT_WORDS = 30
_BYTES_A_CHUNK = 1250
_LARGEST_FILE = 200_000
_DOCSTRING = re.compile(r'"""(.*?)"""', re.DOTALL)


class Corpus:
    """Packages come whole and in a seeded order, so that imports and calls resolve as in a real repository."""

    def __init__(self):
        self._root = Path(np.__file__).parents[1]
        packages = sorted(folder for folder in self._root.iterdir() if (folder / "__init__.py").is_file())
        random.Random(1).shuffle(packages)
        files = (file for package in packages for file in sorted(package.rglob("*.py")))
        self._files = [file for file in files if 0 < file.stat().st_size <= _LARGEST_FILE]

    def fill(self, repository, chunks):
        """Commit the corpus's first files, enough for about this many chunks, and return their paths."""
        paths, size = [], chunks * _BYTES_A_CHUNK
        for file in self._files:
            if (size := size - file.stat().st_size) < 0:
                break
            paths.append(file.relative_to(self._root))
            if not (copy := repository / paths[-1]).exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
        for arguments in (["add", "-A"], ["-c", "gc.auto=0", "commit", "-qm", "Add packages", "--allow-empty"]):
            subprocess.run(["git", *arguments], cwd=repository, check=True, stderr=subprocess.DEVNULL)
        return paths

    def passages(self, count, seed):
        """Different stretches of PROMPT_WORDS words, from docstrings all over the corpus."""
        chance, found = random.Random(seed), {}
        while len(found) < count:
            docstrings = _DOCSTRING.findall(chance.choice(self._files).read_text(errors="replace")) or [""]
            if len(words := chance.choice(docstrings).split()) >= PROMPT_WORDS:
                found[" ".join(words[:PROMPT_WORDS])] = None
        return list(found)


def static_model(folder):
    """The default model's word table as a model2vec model: the same width, at a cost that suits 100,000 chunks."""
    source = hub.fetch(DEFAULT_MODEL)
    weights = find_weights(source)
    table = max(onnx.load(weights).graph.initializer, key=lambda tensor: np.prod(tensor.dims))
    vectors = onnx.numpy_helper.to_array(table).astype(np.float32)
    tokenizer = Tokenizer.from_file(str(tokenizer_file(source, weights)))
    tokenizer.no_padding()
    StaticModel(vectors - vectors.mean(axis=0), tokenizer, normalize=True).save_pretrained(folder)
    return folder
