"""The limits that client and deployment agree on."""

import zlib
from collections.abc import Collection

MAX_FILE_BYTES = 2**20
MAX_FILES = 200_000
MAX_SCOPES = 200
MANIFEST_PART_FILES = 5000
BATCH_FILES = 100
BATCH_BYTES = 300_000
UPLOAD_TIMEOUT_S = 300

DEFAULT_COMMITS = 10_000
MAX_COMMITS = 50_000
BATCH_COMMITS = 500
MAX_COMMIT_FILES = 2000
MAX_MESSAGE_CHARS = 16_000
MAX_NAME_CHARS = 200
MAX_ADDED_CHARS_PER_FILE = 1000
MAX_ADDED_CHARS_PER_COMMIT = 4000
"""Of the lines that a commit added, this much is reduced to words for search."""
MAX_SYMBOLS_PER_FILE = 200
MAX_PARENTS = 100
MAX_COMMIT_TIME = 2**35


def part_of(path: str, parts: int) -> int:
    """Return the part of a manifest that a path belongs to. Splitting by hash lets each part be compared by itself."""
    return zlib.crc32(path.encode()) % parts


def in_scope(path: str, scopes: Collection[str]) -> bool:
    return not scopes or any(path == scope or path.startswith(f"{scope}/") for scope in scopes)
