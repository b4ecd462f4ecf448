"""Real code to measure on: the dependencies that constraints.txt pins, and then Python's standard library."""

import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
from model2vec import StaticModel
from tokenizers import Tokenizer

from teamgraph_embeddings import hub
from teamgraph_embeddings.layout import find_weights, tokenizer_file
from teamgraph_embeddings.settings import DEFAULT_MODEL

PROMPT_WORDS = 30
_BYTES_A_CHUNK = 1160
_LARGEST_FILE = 200_000
_DOCSTRING = re.compile(r'"""(.*?)"""', re.DOTALL)


class Corpus:
    """Packages come whole and in a seeded order, so that imports and calls resolve as in a real repository."""

    def __init__(self):
        installed, standard = Path(np.__file__).parents[1], Path(random.__file__).parent
        packages = _packages(installed)
        random.Random(1).shuffle(packages)
        sources = [(installed, file) for package in packages for file in sorted(package.rglob("*.py"))]
        sources += [(standard, file) for file in sorted(standard.glob("*.py"))]
        sources += [(standard, file) for package in _packages(standard) for file in sorted(package.rglob("*.py"))]
        self._paths = {
            file: file.relative_to(root) for root, file in sources if 0 < file.stat().st_size <= _LARGEST_FILE
        }

    def fill(self, repository, chunks):
        """Commit the corpus's first files, enough for about this many chunks, and return their paths."""
        paths, size = [], chunks * _BYTES_A_CHUNK
        for file, path in self._paths.items():
            if (size := size - file.stat().st_size) < 0:
                break
            paths.append(path)
            if not (copy := repository / path).exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
        else:
            sys.exit(f"The corpus has less than {chunks:,.0f} chunks. Ask for fewer.")
        for arguments in (["add", "-A"], ["-c", "gc.auto=0", "commit", "-qm", "Add packages", "--allow-empty"]):
            subprocess.run(["git", *arguments], cwd=repository, check=True, stderr=subprocess.DEVNULL)
        return paths

    def passages(self, count, seed):
        """Different stretches of PROMPT_WORDS words, from docstrings all over the corpus."""
        chance, files, found = random.Random(seed), list(self._paths), {}
        while len(found) < count:
            docstrings = _DOCSTRING.findall(chance.choice(files).read_text(errors="replace")) or [""]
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


def _packages(folder):
    return sorted(each for each in folder.iterdir() if (each / "__init__.py").is_file())
