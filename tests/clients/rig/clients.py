"""Runs Claude Code, Codex and Gemini CLI as a user would who has trusted the repository and has no account."""

import contextlib
import json
import os
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from tests.clients.rig.install import installed_clients
from tests.clients.rig.model import ScriptedModel, Use
from tests.clients.rig.offline import Offline

CODEX_SETTINGS = """\
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
notice.model_migrations."gpt-5.5" = "gpt-6-sol"
projects.{repository}.trust_level = "trusted"
model_providers.scripted = {{ name = "scripted", base_url = "{url}/v1", env_key = "DUMMY_KEY", wire_api = "responses" }}
"""
# Codex runs only the hooks that a person has reviewed; this is its documented flag for automation.
CODEX_FLAGS = ["--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust"]
HEADLESS = {
    "claude": ["claude", "--permission-mode", "acceptEdits", "--allowedTools=Bash", "-p"],
    "codex": ["codex", "exec", *CODEX_FLAGS],
    "gemini": ["gemini", "--model", "gemini-2.5-pro", "--approval-mode", "yolo", "-p"],
}
INTERACTIVE = {"claude": ["claude", "--permission-mode", "acceptEdits"], "codex": ["codex", *CODEX_FLAGS]}


def teamgraph_tool(client, name, **arguments):
    """A call of one of our tools, named as this client names it."""
    if client == "codex":
        return Use(name, arguments, namespace="mcp__teamgraph")
    return Use(f"mcp__teamgraph__{name}" if client == "claude" else f"mcp_teamgraph_{name}", arguments)


class Clients(contextlib.ExitStack):
    """Clients in `repository`, with a scratch HOME and no network beyond the model and `settings["TEAMGRAPH_URL"]`."""

    def __init__(self, repository, settings):
        super().__init__()
        self.repository = repository
        # Socket paths are short, so this is not under pytest's own folder.
        self.home = Path(self.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        self.offline = self.enter_context(contextlib.closing(Offline()))
        self.offline.expose(urlsplit(settings["TEAMGRAPH_URL"]).port)
        self.callback(self._end_processes)
        self._base = {
            **{name: value for name, value in settings.items() if name.startswith("TEAMGRAPH_")},
            **dict.fromkeys(["HOME", "TMPDIR", "XDG_RUNTIME_DIR", "CLAUDE_CODE_TMPDIR"], str(self.home)),
            "PATH": f"{installed_clients()}{os.pathsep}{os.environ['PATH']}",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
        }

    def model(self, steps=()):
        model = self.enter_context(contextlib.closing(ScriptedModel(steps)))
        self.offline.expose(model.server_port)
        return model

    def environment(self, client, model):
        """Set the client up to use this model, and return the variables to run it with."""
        return self._base | {"claude": self._claude, "codex": self._codex, "gemini": self._gemini}[client](model.url)

    def run(self, client, prompt, steps=(), *, flags=(), **variables):
        """One headless run. Returns its model, which holds what it was sent."""
        model = self.model(steps)
        done = subprocess.run(
            [*self.offline.prefix, *HEADLESS[client], prompt, *flags],
            cwd=self.repository,
            env=self.environment(client, model) | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=200,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return model

    def open(self, client, steps=(), *, prompt=None, **variables):
        """An interactive session in a terminal of its own. Returns its model."""
        model = self.model(steps)
        command = [*INTERACTIVE[client], *([prompt] if prompt else [])]
        environment = self.environment(client, model) | variables
        self.terminal(client, "new-session", "-d", "-x", "150", "-y", "50", *command, environment=environment)
        return model

    def terminal(self, client, *arguments, environment=None):
        command = [*self.offline.prefix, "tmux", "-S", self.home / f"{client}.tmux", *arguments]
        return subprocess.check_output(command, cwd=self.repository, env=environment or self._base, text=True)

    def screen(self, client):
        return self.terminal(client, "capture-pane", "-p")

    def _claude(self, url):
        trusted = {str(self.repository): {"hasTrustDialogAccepted": True}}
        seen = {"hasCompletedOnboarding": True, "theme": "dark", "customApiKeyResponses": {"approved": ["dummy"]}}
        self._put(".claude.json", json.dumps({**seen, "projects": trusted}))
        quiet = ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY"]
        return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy", **dict.fromkeys(quiet, "1")}

    def _codex(self, url):
        self._put(".codex/config.toml", CODEX_SETTINGS.format(url=url, repository=json.dumps(str(self.repository))))
        return {"DUMMY_KEY": "dummy"}

    def _gemini(self, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "telemetry": {"enabled": False},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self._put(".gemini/settings.json", json.dumps(settings))
        self._put(".gemini/trustedFolders.json", json.dumps({str(self.repository): "TRUST_FOLDER"}))
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "dummy"}

    def _put(self, name, text):
        (self.home / name).parent.mkdir(exist_ok=True)
        (self.home / name).write_text(text)

    def _end_processes(self):
        """End what was started here, daemons included: only those have this scratch HOME."""
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("HOME") == str(self.home):
                    process.kill()
