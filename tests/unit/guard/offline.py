"""The guard in this process, with a stored policy. Its home holds no login, so it calls no server."""

import subprocess
import tomllib

from teamgraph_contracts.policy.document import Policy
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_hook.clients import adapter_for
from teamgraph_hook.events import Moment
from teamgraph_hook.guard.hook import guard
from teamgraph_hook.guard.snapshot import Snapshot


def git(root, *arguments):
    identity = ["-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def filled(policy):
    return Policy.parse(tomllib.loads(policy)).model_dump(mode="json")


class Guard:
    """The guard of a session that started in the main checkout."""

    def __init__(self, root, monkeypatch, home):
        self.root, self.monkeypatch = root, monkeypatch
        monkeypatch.setenv("TEAMGRAPH_HOME", str(home))
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(root))
        monkeypatch.delenv("TEAMGRAPH_TOKEN", raising=False)
        monkeypatch.chdir(root)
        self.apply((root / "teamgraph.toml").read_text())

    def apply(self, policy):
        return Snapshot.save(find_checkout(self.root), {"applied": True, "policy": filled(policy)})

    def reply(self, agent, tool, cwd=".", client="claude", **arguments):
        self.monkeypatch.setenv("TEAMGRAPH_AGENT", agent)
        adapter, payload = adapter_for(client), {"cwd": str(self.root / cwd), "tool_name": tool}
        return guard(adapter, adapter.read(Moment.BEFORE_TOOL, payload | {"tool_input": arguments}))

    def shell(self, agent, command, cwd="."):
        return self.reply(agent, "Bash", cwd, command=command).refusal

    def write(self, agent, path, cwd="."):
        return self.reply(agent, "Write", cwd, file_path=path).refusal
