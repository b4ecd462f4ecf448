"""An adapter for each agent client, which reads its payloads and transcripts and writes its replies."""

from importlib import import_module

from teamgraph_hook.clients.adapter import Adapter

CLIENTS = ("claude", "codex", "gemini", "cursor")


def adapter_for(client: str) -> Adapter:
    adapter: Adapter = import_module(f"{__name__}.{client}").ADAPTER
    return adapter
