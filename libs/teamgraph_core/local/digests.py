"""Digests of names, paths and tokens, cached on disk because loading `hashlib` would take a tenth of a hook's time."""

import os
from binascii import crc32

from teamgraph_core.local.home import machine_folder
from teamgraph_core.local.state_files import read_state, write_cache

_MAX_DIGITS = 32


def digest(text: str, digits: int = 16) -> str:
    """Return the first hexadecimal digits of a text's SHA-256, up to 32 of them."""
    data = os.fsencode(text)
    # The text may be a secret, so the file is named by 64 bits of checksum and does not hold it.
    file = f"{machine_folder()}/digests/{crc32(data):08x}{crc32(data[::-1]):08x}.json"
    if not (value := read_state(file).get("sha256")):
        import hashlib

        value = hashlib.sha256(data).hexdigest()[:_MAX_DIGITS]
        write_cache(file, {"sha256": value})
    return str(value)[:digits]
