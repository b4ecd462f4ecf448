"""Starts a bridge and calls its tools, as an agent's client does. `doctor` and `demo` share this."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TextIO

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.types import TextContent

from teamgraph_contracts.operation import Operation, ReplyT, RequestT
from teamgraph_core.errors import TeamgraphError

_TIMEOUT_S = 90


class ToolFailed(TeamgraphError):
    def __init__(self, tool: str, reason: str) -> None:
        super().__init__(f"{tool}: {reason}")
        self.reason = reason


@asynccontextmanager
async def open_bridge(
    command: Sequence[str], folder: Path, environment: Mapping[str, str], log: TextIO
) -> AsyncIterator[Client]:
    """Run a bridge, with its standard error in `log`. Raises OSError or MCPError."""
    server = StdioServerParameters(command=command[0], args=list(command[1:]), env=dict(environment), cwd=folder)
    try:
        # `initialize` is the handshake that the agent clients use.
        async with Client(stdio_client(server, log), mode="legacy", read_timeout_seconds=_TIMEOUT_S) as client:
            yield client
    except ExceptionGroup as group:
        # Each of the client's task groups wraps an error that passes through it.
        error: Exception = group
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        raise error from None


async def call_tool(client: Client, operation: Operation[RequestT, ReplyT], request: RequestT) -> ReplyT:
    """Call an operation's tool and return its reply. Raises ToolFailed."""
    result = await client.call_tool(operation.name, request.arguments())
    if result.is_error:
        raise ToolFailed(
            operation.name, "\n".join(each.text for each in result.content if isinstance(each, TextContent))
        )
    return operation.reply.model_validate(result.structured_content)
