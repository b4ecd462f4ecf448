"""Seeds, retrieves and removes a note through MCP, the path that agents use."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from functools import partial

from teamgraph_cli.doctor.bridge import Bridge, open_bridge
from teamgraph_cli.doctor.findings import Broken, Finding, attempt
from teamgraph_cli.installation import TEAMGRAPH
from teamgraph_contracts.policy.lanes import PRIVATE
from teamgraph_core.client.credentials import connect
from teamgraph_core.client.http import Client
from teamgraph_core.workspace.checkout import Checkout


def speaking_for(caller: Client) -> dict[str, str]:
    """The environment of a bridge or hook that takes no name of its own, so that no new agent joins the roster."""
    return os.environ | {"TEAMGRAPH_TOKEN": caller.token}


def through_bridge(checkout: Checkout, lanes: list[str]) -> Iterator[Finding]:
    """Without lanes, the probe goes where no teammate can come across it."""
    for lane in lanes or [PRIVATE]:
        yield attempt(f"lane {lane}" if lanes else "memory", partial(_probe, checkout, lane))


def _probe(checkout: Checkout, lane: str) -> str:
    word = f"probe{secrets.token_hex(6)}"
    with open_bridge([*TEAMGRAPH, "mcp"], checkout.root, speaking_for(connect(checkout))) as bridge:
        id = bridge.call("memory_save", text=f"{word} was left by teamgraph doctor, and can go.", lane=lane)["id"]
        with contextlib.ExitStack() as afterwards:
            afterwards.callback(bridge.call, "memory_forget", id=id)
            if not _finds(bridge, word, lane, id):
                raise Broken("A note was saved, and a search did not find it", "Run `teamgraph maintain`.")
        if _finds(bridge, word, lane, id):
            raise Broken("A note was removed, and a search still finds it", "Run `teamgraph maintain`.")
    return "a note was saved, found and removed through MCP"


def _finds(bridge: Bridge, word: str, lane: str, id: str) -> bool:
    return any(hit["id"] == id for hit in bridge.call("memory_search", query=word, lanes=[lane])["hits"])
