"""A released import path, kept for programs that use it."""

from teamgraph_core.client.autostart import LocalStack

__all__ = ["LocalStack"]
