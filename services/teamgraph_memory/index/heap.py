"""Merging and saving an index leaves much freed memory in the middle of the heap, which glibc keeps until asked."""

import ctypes


def release_free_memory() -> None:
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
