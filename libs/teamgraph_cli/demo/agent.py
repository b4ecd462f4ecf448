"""A scripted agent: a real MCP client on the stdio bridge, with a shell. Only its choices are fixed."""

import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any, Literal

from mcp import Client

from teamgraph_cli.demo.environment import Demo
from teamgraph_cli.installation import TEAMGRAPH
from teamgraph_cli.mcp_client import ToolFailed, call_tool, open_bridge
from teamgraph_contracts.operation import Operation, ReplyT, RequestT
from teamgraph_contracts.operations.messages import MESSAGE_WAIT, MessageWait
from teamgraph_contracts.operations.workflow import WORKFLOW, WorkflowCall
from teamgraph_core.errors import Conflict


class ScriptedAgent:
    def __init__(self, demo: Demo, name: str, client: Client) -> None:
        self.name = name
        self._demo = demo
        self._client = client
        self._last_read = 0
        self.folder = demo.root
        """Where its shell is."""

    def say(self, text: str) -> None:
        self._demo.say(self.name, text)

    async def call(self, tool: Operation[RequestT, ReplyT], request: RequestT) -> ReplyT:
        try:
            return await call_tool(self._client, tool, request)
        except ToolFailed as error:
            raise Conflict(f"The demo did not expect {tool.name} to fail for {self.name}: {error.reason}") from error

    async def expect_refusal(self, tool: Operation[RequestT, Any], request: RequestT) -> None:
        try:
            await call_tool(self._client, tool, request)
        except ToolFailed as error:
            self._demo.quote(error.reason, is_refusal=True)
        else:
            raise Conflict(f"The demo expected {tool.name} to be refused for {self.name}, and it was not.")

    async def receive(self, words: str) -> str:
        """Wait for the message that holds these words, and return its text."""
        while messages := (await self.call(MESSAGE_WAIT, MessageWait(after=self._last_read))).messages:
            for message in messages:
                self._last_read = message.id
                if words in message.text:
                    return message.text
        raise Conflict(f"The demo expected a message about {words!r} for {self.name}, and none came.")

    async def complete(
        self, step: str, note: str, outcome: Literal["approved", "rejected"] | None = None, file: str | None = None
    ) -> None:
        request = WorkflowCall(action="complete", id=1, step=step, note=note, outcome=outcome, file=file)
        reply = await self.call(WORKFLOW, request)
        self.say(f"{outcome or 'done'}: {note}")
        if reply.note:
            self._demo.quote(reply.note)

    async def claim_in_vain(self, step: str, note: str) -> None:
        """Hand in a step whose commands or gate will fail."""
        self.say(f"claims: {note}")
        await self.expect_refusal(WORKFLOW, WorkflowCall(action="complete", id=1, step=step, note=note))

    def run(self, *command: str, stdin: str = "", succeeds: bool = True) -> str:
        return self._demo.run(
            _as_agent(self._demo, self.name, command), stdin=stdin, succeeds=succeeds, folder=self.folder
        )

    def write(self, path: str, text: str, *, succeeds: bool = True) -> str:
        return self.run("sh", "-c", 'mkdir -p "${0%/*}" && cat >"$0"', path, stdin=text, succeeds=succeeds)

    def commit_in_vain(self, message: str) -> str:
        command = (*TEAMGRAPH, "team", "commit", "-m") if self._demo.sandbox else ("git", "commit", "-am")
        return self.run(*command, message, succeeds=False)


@asynccontextmanager
async def connect(demo: Demo, name: str) -> AsyncIterator[ScriptedAgent]:
    bridge = _as_agent(demo, name, [*TEAMGRAPH, "mcp"])
    async with open_bridge(bridge, demo.root, demo.environment, sys.stderr) as client:
        yield ScriptedAgent(demo, name, client)


def _as_agent(demo: Demo, name: str, command: Sequence[str]) -> list[str]:
    prefix = [*TEAMGRAPH, "team", "exec", name, "--"] if demo.sandbox else ["env", f"TEAMGRAPH_AGENT={name}"]
    return [*prefix, *command]
