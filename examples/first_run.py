"""The main job, end to end: `python examples/first_run.py [REPOSITORY]`.

Starts the stack and indexes the repository. Two MCP clients then exchange a request and its answer, save a note,
and find both the note and real code. Nothing in the repository is changed.
"""

import asyncio
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters

from teamgraph_cli.installation import TEAMGRAPH
from teamgraph_cli.output import printable
from teamgraph_cli.stack.nats_install import find_nats_server, install_nats_server
from teamgraph_cli.wiring.clients import Wiring
from teamgraph_core.autostart import LocalStack
from teamgraph_core.checkout import find_checkout
from teamgraph_core.errors import TeamgraphError

NO_NATS_SERVER = 3
DEFINITION = re.compile(r"\b(?:def|class|func|fn|function|struct|interface)\s+([A-Za-z]\w{5,})")


class Agent:
    def __init__(self, client: Client) -> None:
        self.client = client

    async def call(self, tool: str, **arguments: Any) -> Any:
        result = await self.client.call_tool(tool, arguments)
        text = "".join(part.text for part in result.content if part.type == "text")
        if result.is_error:
            raise TeamgraphError(f"{tool} failed: {text}")
        return json.loads(text)

    async def receive(self, id: int) -> Any:
        """Wait for one message, and acknowledge it unless that would hide earlier mail."""
        inbox = (await self.call("message_wait", timeout_s=30))["messages"]
        if inbox[0]["id"] == id:
            await self.call("message_wait", after=id, timeout_s=0)
        return next(message for message in inbox if message["id"] == id)


async def work_together(asker: Agent, helper: Agent) -> None:
    asker_name, helper_name = [(await agent.call("team_status"))["you"] for agent in (asker, helper)]
    subject = await something_to_ask(asker)

    sent = await asker.call("message_send", to=helper_name, text=f"Where do I find {subject}?")
    request = await helper.receive(sent["id"])
    show(f"{request['sender']} asks {helper_name}", request["text"])

    hits = (await helper.call("memory_search", query=subject, kinds=["code", "doc"], limit=3))["hits"]
    show(f"{helper_name} searches the repository", *map(describe, hits))
    finding = f"{subject} is in {hits[0]['path']}." if hits else f"The repository has nothing on {subject} yet."
    note = await helper.call("memory_save", text=finding)
    show(f"{helper_name} saves a note", finding)

    sent = await helper.call("message_send", to=asker_name, reply_to=request["id"], text=finding)
    show(f"{helper_name} answers {asker_name}", (await asker.receive(sent["id"]))["text"])

    # Where the policy isolates agents, only its author can find a note.
    reader, reader_name = (asker, asker_name) if note["lane"] == "shared" else (helper, helper_name)
    hits = (await reader.call("memory_search", query=finding, limit=5))["hits"]
    show(f"{reader_name} searches the memory", *map(describe, hits))
    if note["id"] not in [hit["id"] for hit in hits]:
        raise TeamgraphError("The note was saved, but the search did not find it.")


async def something_to_ask(agent: Agent) -> str:
    """The name of something that the repository defines, or failing that of one of its files."""
    hits = (await agent.call("memory_search", query="", kinds=["code", "doc"], limit=100))["hits"]
    hits.sort(key=lambda hit: (hit["kind"] != "code", "test" in hit["path"]))
    names = [name for hit in hits if hit["kind"] == "code" for name in DEFINITION.findall(hit["text"])]
    return str(names[0] if names else Path(hits[0]["path"]).stem if hits else "the entry point")


async def connect_two_agents(repository: Path) -> str | None:
    """Returns what went wrong, if anything did."""
    # Without a name in its environment, each bridge is an agent of its own.
    unnamed = {name: value for name, value in os.environ.items() if name not in ("TEAMGRAPH_AGENT", "TEAMGRAPH_TOKEN")}
    bridge = StdioServerParameters(command=TEAMGRAPH[0], args=[*TEAMGRAPH[1:], "mcp"], cwd=repository, env=unnamed)
    async with Client(bridge) as first, Client(bridge) as second:
        try:
            await work_together(Agent(first), Agent(second))
        except TeamgraphError as error:
            return error.message
    return None


def describe(hit: dict[str, Any]) -> str:
    place = f"{hit['path']}:{hit.get('start_line', 1)}" if "path" in hit else f"by {hit.get('author', 'someone')}"
    first_line = hit["text"].strip().partition("\n")[0]
    return f"{hit['kind']:<5} {place}  {first_line[:70]}"


def show(heading: str, *lines: str) -> None:
    print(printable("\n    ".join([f"  {heading}:", *(lines or ["nothing"])])))


def step(title: str, *command: str) -> None:
    print(f"\n== {title}", flush=True)
    if command and (status := subprocess.call([*TEAMGRAPH, *command])):
        sys.exit(status)


def main(folder: str = ".") -> None:
    if not Path(folder).expanduser().is_dir():
        sys.exit(f"{folder} is not a folder. Name the repository to index: make run REPO=path")
    repository = find_checkout(Path(folder).expanduser()).root
    try:
        find_nats_server() or install_nats_server(print)
    except TeamgraphError as error:
        print(error.message, file=sys.stderr)
        sys.exit(NO_NATS_SERVER)

    step("Starting the stack", "up", "--detach")
    os.environ["TEAMGRAPH_URL"] = LocalStack().state["url"]
    step(f"Indexing {repository}", "index", str(repository))
    step("Two agents, each a real MCP client")
    teamgraph = shlex.quote(Wiring.here(fail_closed=False).teamgraph)
    if failure := asyncio.run(connect_two_agents(repository)):
        sys.exit(f"{failure}\n`{teamgraph} doctor` says more, and `{teamgraph} down` stops the stack.")

    step("What next")
    show("Connect Claude Code, Codex, Gemini CLI or Cursor", f"cd {shlex.quote(str(repository))} && {teamgraph} init")
    show("Or give any MCP client this command, run in the repository", f"{teamgraph} mcp")
    show("The stack is still running. To stop it", f"{teamgraph} down")


if __name__ == "__main__":
    main(*sys.argv[1:2])
