"""Checks through MCP, which is the path that agents use."""

import asyncio
import os
import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from mcp import Client, MCPError
from mcp.types import CONNECTION_CLOSED, REQUEST_TIMEOUT

from teamgraph_cli.doctor.findings import CheckFailed
from teamgraph_cli.installation import TEAMGRAPH
from teamgraph_cli.mcp_client import call_tool, open_bridge
from teamgraph_contracts.operations.notes import MEMORY_FORGET, MEMORY_SAVE, EntryReference, MemorySave
from teamgraph_contracts.operations.search import MEMORY_SEARCH, MemorySearch
from teamgraph_core.client.credentials import connect
from teamgraph_core.workspace.checkout import Checkout


def environment_with(token: str) -> dict[str, str]:
    """Return the environment for a bridge or hook that takes no name of its own, so that no agent joins the roster."""
    return os.environ | {"TEAMGRAPH_TOKEN": token}


def count_tools(command: Sequence[str], folder: Path, token: str) -> int:
    """Start a client's MCP server and count its tools. Raises CheckFailed or OSError."""

    async def count() -> int:
        async with _connect(command, folder, token) as client:
            return len((await client.list_tools()).tools)

    return asyncio.run(count())


def check_lane(checkout: Checkout, lane: str) -> str:
    """Save, find and remove a note."""
    asyncio.run(_round_trip(checkout.root, connect(checkout).token, lane))
    return "a note was saved, found and removed through MCP"


async def _round_trip(folder: Path, token: str, lane: str) -> None:
    word = f"probe{secrets.token_hex(6)}"
    note = MemorySave(text=f"{word} was left by teamgraph doctor, and can go.", lane=lane)
    async with _connect([*TEAMGRAPH, "mcp"], folder, token) as client:
        saved = await call_tool(client, MEMORY_SAVE, note)

        async def is_found() -> bool:
            found = await call_tool(client, MEMORY_SEARCH, MemorySearch(query=word, lanes=[lane]))
            return any(hit.id == saved.id for hit in found.hits)

        try:
            if not await is_found():
                raise CheckFailed("A note was saved, and a search did not find it", "Run `teamgraph maintain`.")
        finally:
            await call_tool(client, MEMORY_FORGET, EntryReference(id=saved.id))
        if await is_found():
            raise CheckFailed("A note was removed, and a search still finds it", "Run `teamgraph maintain`.")


@asynccontextmanager
async def _connect(command: Sequence[str], folder: Path, token: str) -> AsyncIterator[Client]:
    try:
        with Path(os.devnull).open("w") as log:
            async with open_bridge(command, folder, environment_with(token), log) as client:
                yield client
    except MCPError as error:
        if error.code in (CONNECTION_CLOSED, REQUEST_TIMEOUT):
            raise CheckFailed("The bridge gave no answer", "Run `teamgraph mcp` here to see why.") from error
        raise CheckFailed(error.message) from error
