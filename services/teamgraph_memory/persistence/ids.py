"""The hash from which the ids of stored nodes are derived. Changing it would orphan what is stored."""

import hashlib


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
