"""One adapter for each agent client: its payloads in, its replies out."""

import importlib

from teamgraph_hook.clients.adapter import Adapter

CLIENTS = ("claude", "codex", "gemini", "cursor")


def adapter_for(client: str) -> Adapter:
    adapter: Adapter = importlib.import_module(f"{__name__}.{client}").ADAPTER
    return adapter
