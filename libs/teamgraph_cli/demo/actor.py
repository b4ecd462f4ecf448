"""A scripted agent: a real MCP client on the stdio bridge, with a shell. Only its choices are fixed."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.types import CallToolResult, TextContent

from teamgraph_cli.demo.stage import Stage
from teamgraph_cli.installation import TEAMGRAPH
from teamgraph_core.errors import Conflict


class Actor:
    def __init__(self, stage: Stage, name: str, client: Client) -> None:
        self.name = name
        self._stage = stage
        self._client = client
        self._last_read = 0

    def say(self, text: str) -> None:
        self._stage.say(self.name, text)

    async def call(self, tool: str, /, **arguments: Any) -> dict[str, Any]:
        result = await self._client.call_tool(tool, arguments)
        if result.is_error:
            raise Conflict(f"The demo did not expect {tool} to fail for {self.name}: {_text(result)}")
        return dict(result.structured_content)

    async def be_refused(self, tool: str, /, **arguments: Any) -> None:
        result = await self._client.call_tool(tool, arguments)
        if not result.is_error:
            raise Conflict(f"The demo expected {tool} to be refused for {self.name}, and it was not.")
        self._stage.quote(_text(result), is_refusal=True)

    async def receive(self, words: str) -> str:
        """Wait for the message that holds these words."""
        while messages := (await self.call("message_wait", after=self._last_read))["messages"]:
            for message in messages:
                self._last_read = message["id"]
                if words in message["text"]:
                    return str(message["text"])
        raise Conflict(f"The demo expected a message about {words!r} for {self.name}, and none came.")

    async def complete(self, step: str, note: str, **arguments: Any) -> None:
        await self.call("workflow", action="complete", id=1, step=step, note=note, **arguments)
        self.say(f"{arguments.get('outcome', 'done')}: {note}")

    def run(self, *command: str, given: str = "", succeeds: bool = True) -> str:
        return self._stage.run(_as_agent(self._stage, self.name, command), given=given, succeeds=succeeds)

    def write(self, path: str, text: str, *, succeeds: bool = True) -> str:
        return self.run("sh", "-c", 'mkdir -p "${0%/*}" && cat >"$0"', path, given=text, succeeds=succeeds)

    def commit(self, message: str, *, succeeds: bool = True) -> str:
        if self._stage.sandbox:
            return self.run(*TEAMGRAPH, "team", "commit", "-m", message, succeeds=succeeds)
        return self.run("sh", "-c", 'git add --all && git commit -m "$0"', message, succeeds=succeeds)


@asynccontextmanager
async def connect(stage: Stage, name: str) -> AsyncIterator[Actor]:
    program, *arguments = _as_agent(stage, name, [*TEAMGRAPH, "mcp"])
    bridge = StdioServerParameters(command=program, args=arguments, env=stage.environment, cwd=stage.root)
    async with Client(stdio_client(bridge)) as client:
        yield Actor(stage, name, client)


def _as_agent(stage: Stage, name: str, command: Sequence[str]) -> list[str]:
    return [
        *([*TEAMGRAPH, "team", "exec", name, "--"] if stage.sandbox else ["env", f"TEAMGRAPH_AGENT={name}"]),
        *command,
    ]


def _text(result: CallToolResult) -> str:
    return "\n".join(part.text for part in result.content if isinstance(part, TextContent))
