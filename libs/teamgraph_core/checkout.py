"""A released import path, kept for programs that use it."""

from teamgraph_core.workspace.checkout import Checkout, find_checkout

__all__ = ["Checkout", "find_checkout"]
