"""Runs `teamgraph work` with the real clients, against one scripted model that plays every agent."""

import contextlib
import json
import re
import shlex
import subprocess
import traceback
from dataclasses import dataclass

import psutil

from teamgraph_cli.installation import TEAMGRAPH
from tests.clients.rig.clients import teamgraph_tool
from tests.clients.rig.model import ScriptedModel, Use

_PROMPT_START = "You work unattended"
_STEP = re.compile(r"Run (\d+) \((.*)\), step \d+ of \d+: ([\w-]+)\.")


@dataclass
class Turn:
    """One prompt of `teamgraph work`. `conversation` is all that the model was last sent, with the tools' results."""

    client: str
    number: int
    """Its place in the conversation, from 1."""
    prompt: str
    conversation: str

    @property
    def agent(self):
        return re.search(r"You are ([\w-]+), with the role", self.conversation)[1]

    @property
    def run(self):
        return int(_STEP.search(self.prompt)[1])

    @property
    def title(self):
        return _STEP.search(self.prompt)[2]

    @property
    def step(self):
        """None if the prompt is a teammate's question."""
        found = None if "Answer with message_send(reply_to=" in self.prompt else _STEP.search(self.prompt)
        return found and found[3]

    def tool(self, name, **arguments):
        return teamgraph_tool(self.client, name, **arguments)

    def complete(self, **arguments):
        return self.tool("workflow", action="complete", id=self.run, step=self.step, **{"note": "Done.", **arguments})

    def shell(self, command):
        if self.client == "codex":
            return Use("exec_command", {"cmd": command, "yield_time_ms": 30_000})
        return Use("Bash" if self.client == "claude" else "run_shell_command", {"command": command})

    def append(self, path, text):
        return self.shell(f"printf %s {shlex.quote(text)} >> {path}")


class ScriptedTeam(ScriptedModel):
    """`script(turn)` yields the steps of each turn. When they run out, the model says "Done."."""

    def __init__(self, script):
        super().__init__()
        self.turns = []
        self._script = script
        self._playing = {}

    def answer(self, request, client):
        try:
            return self._play(request, client)
        except Exception:
            # A client would retry a broken connection for minutes.
            traceback.print_exc()
            return "The script has failed.", 0

    def _play(self, request, client):
        heard = Turn(client, request.count(_PROMPT_START), request[request.rfind(_PROMPT_START) :], request)
        # A prompt ends with the call to make. What follows it in the request grows with each tool.
        call = re.search(r"Then call workflow\(.*|Answer with message_send\(.*", heard.prompt)
        key = (heard.agent, heard.number, heard.prompt[: call.end()])
        with self.changed:
            self.requests.append(request)
            number = len(self.requests)
            if key not in self._playing:
                heard.prompt = key[-1]
                self.turns.append(heard)
                self._playing[key] = heard, self._script(heard)
            turn, steps = self._playing[key]
            self.changed.notify_all()
        turn.conversation = request
        return next(steps, "Done."), number


class Work:
    """`teamgraph work` in the clients' repository and network namespace."""

    def __init__(self, clients, script):
        self.clients = clients
        self.model = clients.enter_context(contextlib.closing(ScriptedTeam(script)))
        clients.offline.expose(self.model.server_port)
        self.environment = {"GEMINI_MODEL": "gemini-2.5-pro"}
        for client in ("claude", "codex", "gemini"):
            self.environment |= clients.environment(client, self.model)
        self.process = None

    def start(self, *arguments, **options):
        self.process = subprocess.Popen(
            [*self.clients.offline.prefix, *TEAMGRAPH, "work", *map(str, arguments)],
            cwd=self.clients.repository,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            text=True,
            **{"stdout": subprocess.PIPE, **options},
        )
        return self.process

    def summary(self, *arguments):
        """Run it to its end, and return what `--json` prints. Its progress goes to standard error."""
        with self.start("--json", *arguments) as process:
            summary = json.load(process.stdout)
        assert process.returncode == summary.get("exit_code", 1)
        return summary

    def client_processes(self, agent=None):
        """Return what runs as an agent in the scratch home, in a sandbox or not."""
        found = []
        for process in psutil.process_iter(["name"]):
            with contextlib.suppress(psutil.Error):
                variables = process.environ()
                is_agents = variables.get("TEAMGRAPH_UNATTENDED") and agent in (None, variables["TEAMGRAPH_AGENT"])
                if is_agents and variables["HOME"] == str(self.clients.home):
                    found.append(process)
        return found
