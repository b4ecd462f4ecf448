"""Voyage AI's embeddings API as its documents describe it, with vectors that vary with a text's words."""

import base64
import random
import re
import threading

import numpy as np

from tests.support.provider import Provider

KEY = "pa-made-up-voyage-key"
SYNONYMS = {"automobile": "car", "physician": "doctor", "sofa": "couch"}
"""Pairs that only a vector can match."""


def vector(text, model):
    """The sum of one fixed direction for each word. A model named `NAME-N` is N wide."""
    width = int(match[1]) if (match := re.search(r"-(\d\d+|8)$", model)) else 256
    total = np.zeros(width, dtype="<f4")
    for word in re.findall(r"\w+", text.lower()) or [text]:
        seed = random.Random(f"{model} {SYNONYMS.get(word, word)}").getrandbits(64)
        total += np.random.default_rng(seed).standard_normal(width)
    return total / np.linalg.norm(total)


class Voyage(Provider):
    def __init__(self):
        super().__init__()
        self.requests = []
        self.embedded = []
        """Every document that got a vector, in order."""
        self.refuse = lambda body: None
        """Set it to a function that returns a status for the requests that should fail."""
        self.answering = threading.Event()
        """Clear it to hold every reply back."""
        self.answering.set()

    def environment(self, model="voyage-4"):
        return {
            "VOYAGE_API_KEY": KEY,
            "TEAMGRAPH_VOYAGE_URL": f"{self.url}/v1",
            "TEAMGRAPH_EMBEDDER": f"voyage:{model}",
        }

    def answer(self, path, headers, body):
        if path != "/v1/embeddings":
            return 404, {"detail": "Not Found"}
        if headers["Authorization"] != f"Bearer {KEY}":
            return 401, {"detail": f"Invalid key {headers['Authorization']}"}
        self.requests.append(body)
        self.answering.wait(60)
        texts = body["input"]
        if not 0 < len(texts) <= 1000 or not all(texts) or body["input_type"] not in ("query", "document"):
            return 400, {"detail": "Invalid input"}
        if status := self.refuse(body):
            return status, {"detail": f"Scripted failure {status}"}
        if body["input_type"] == "document":
            self.embedded += texts
        vectors = [vector(text, body["model"]) for text in texts]
        encoded = body.get("encoding_format") == "base64"
        data = [
            {
                "object": "embedding",
                "index": index,
                "embedding": base64.b64encode(row).decode() if encoded else row.tolist(),
            }
            for index, row in enumerate(vectors)
        ]
        # Only `index` ties an item to its text, so the order is deliberately wrong.
        usage = {"total_tokens": sum(len(text.split()) for text in texts)}
        return 200, {"object": "list", "data": data[::-1], "model": body["model"], "usage": usage}

    def __exit__(self, *error):
        self.answering.set()
        super().__exit__(*error)
