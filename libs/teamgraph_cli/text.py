"""Reads a user's files and input, in whatever encoding they were saved."""

import sys


def decode(data: bytes) -> str:
    from teamgraph_runtime import decoding  # chardet takes 0.1 s to load, and most commands decode nothing.

    return decoding.decode(data)


def read_stdin() -> str:
    return decode(sys.stdin.buffer.read()).replace("\r\n", "\n")
