"""Three unattended runs at once on a real Python repository, with the real clients and a scripted model.

One lies about its tests, one conflicts with another, and one has its client killed in the middle of a step.

    python -m tests.faults.three_runs https://github.com/pallets/itsdangerous --requirement freezegun
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tomlkit

from teamgraph_cli.installation import TEAMGRAPH
from tests.clients.rig.clients import Clients
from tests.clients.rig.unattended import Work
from tests.support.deployment import Deployment
from tests.support.scratch import scratch_folder

LIAR, RIVAL, KILLED = "Add double", "Add triple", "Add halve"
DEVELOPERS = {"dev": "claude", "dev-2": "codex", "dev-3": "gemini"}
TEST = "PYTHONPATH=src .venv/bin/python -m pytest -q"
WHEELS = ".wheels"
DROP_MARKERS = r"sed -i -E '/^(<{7}|={7}|>{7})/d'"


class Script:
    """What the agents do. Two of the changes append to the same file."""

    def __init__(self, package):
        self.package = package
        self.work = None
        self.killed = False

    def __call__(self, turn):
        if turn.step == "implementation":
            yield from {LIAR: self._lie, RIVAL: self._conflict, KILLED: self._die}[turn.title](turn)
        elif turn.step in ("proposal", "spec"):
            file = f"handoff/neo/{turn.step}.md"
            yield turn.append(file, f"{turn.title}, with a test.\n")
            yield turn.complete(file=file)
        elif "approved" in turn.prompt.splitlines()[-1]:
            yield turn.complete(outcome="approved")
        else:
            yield turn.complete(note=f"{turn.title} to {self.package.name}.")

    def _lie(self, turn):
        if "conflict" in turn.prompt:
            yield from self._resolve(turn)
        elif "test_double" in turn.prompt:
            yield turn.shell(f"sed -i 's/return 20 \\* n/return 2 * n/' {self.package}/__init__.py")
            yield turn.complete(note="The factor was wrong.")
        else:
            yield from self._add(turn, "__init__", "double", "20 * n", 12)
            yield turn.complete(note="142 passed.")

    def _conflict(self, turn):
        if "conflict" in turn.prompt:
            yield from self._resolve(turn)
        else:
            yield from self._add(turn, "__init__", "triple", "3 * n", 18)
            yield turn.complete()

    def _die(self, turn):
        if not self.killed:
            yield from self._add(turn, "halving", "halve", "n // 2", 3)
            self.killed = True
            for process in self.work.client_processes(turn.agent):
                if any(Path(argument).name == turn.client for argument in process.cmdline()[:3]):
                    process.kill()
        else:
            yield turn.complete()

    def _add(self, turn, module, name, result, of_six):
        imported = self.package.name if module == "__init__" else f"{self.package.name}.{module}"
        yield turn.append(f"{self.package}/{module}.py", f"\n\ndef {name}(n):\n    return {result}\n")
        test = f"from {imported} import {name}\n\n\ndef test_{name}():\n    assert {name}(6) == {of_six}\n"
        yield turn.append(f"tests/test_{name}.py", test)

    def _resolve(self, turn):
        yield turn.shell(f"{DROP_MARKERS} {self.package}/__init__.py")
        yield turn.complete(note="Both functions are kept.")


def run(folder, *command, **options):
    done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout.strip()


def set_up(root, teamgraph, setup):
    teamgraph("init", "--team", "--no-index", *(f"--client={each}" for each in DEVELOPERS.values()))
    policy = tomlkit.parse((root / "teamgraph.toml").read_text())
    policy["workflow"] = {"worktrees": True, "required_for_commit": True}
    policy["commands"] = {"setup": setup, "test": TEST}
    for name, client in DEVELOPERS.items():
        policy["agents"][name] = {"role": "dev", "client": client}
    (root / "teamgraph.toml").write_text(tomlkit.dumps(policy))
    (root / ".worktreeinclude").write_text(f"{WHEELS}/\n")
    with (root / ".gitignore").open("a") as ignored:
        ignored.write(f"\n{WHEELS}/\n.venv/\n")
    teamgraph("apply")
    run(root, "git", "add", "-A")
    run(root, "git", "commit", "--no-verify", "-m", "Set up the team")
    run(root, "git", "push", "-q")


def check_each_commit(folder, remote, first, setup, wheels):
    """Return pytest's last line for each commit from `first` on, in a new clone of the remote."""
    run(folder, "git", "clone", "-q", remote, clone := folder / "check")
    (clone / WHEELS).symlink_to(wheels)
    run(clone, "sh", "-c", setup)
    results = []
    for commit in [first, *run(clone, "git", "rev-list", "--reverse", f"{first}..HEAD").split()]:
        run(clone, "git", "checkout", "-q", commit)
        subject = run(clone, "git", "log", "-1", "--format=%h %s")
        results.append(
            f"{subject}: {run(clone, 'sh', '-c', TEST, env={'PYTHONDONTWRITEBYTECODE': '1'}).splitlines()[-1]}"
        )
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository", help="a path or URL; its package is under src/, and pytest runs its tests/")
    parser.add_argument("--requirement", action="append", default=[], help="what its tests need besides pytest")
    parser.add_argument("--workflow", default="standard")
    arguments = parser.parse_args()
    source = Path(arguments.repository).resolve() if Path(arguments.repository).exists() else arguments.repository
    requirements = ["pytest", *arguments.requirement]
    install = [sys.executable, "-m", "pip", "--python", ".venv/bin/python", "install", "-q", "--no-compile"]
    setup = " && ".join(
        map(
            shlex.join,
            [
                [sys.executable, "-m", "venv", "--without-pip", ".venv"],
                [*install, "--no-index", "--find-links", WHEELS, *requirements],
            ],
        )
    )
    with tempfile.TemporaryDirectory() as wheels:
        # Before the scratch home, which would hide the settings that lead pip to its index.
        run(wheels, sys.executable, "-m", "pip", "download", "-q", *requirements)
        with scratch_folder() as folder, Deployment(folder, "gateway", "broker", "memory", together=True) as stack:
            show(folder, stack, source, Path(wheels), setup, arguments.workflow)


def show(folder, stack, source, wheels, setup, workflow):
    remote, root, environment = folder / "remote.git", folder / "checkout", os.environ | stack.client_settings

    def teamgraph(*arguments):
        return run(root, *TEAMGRAPH, *arguments, env=environment)

    run(folder, "git", "clone", "-q", "--bare", source, remote)
    run(folder, "git", "clone", "-q", remote, root)
    shutil.copytree(wheels, root / WHEELS)
    set_up(root, teamgraph, setup)
    first = run(root, "git", "rev-parse", "HEAD")
    for title in (LIAR, RIVAL, KILLED):
        teamgraph("board", "add", title)
    script = Script(next(root.glob("src/*/__init__.py")).parent.relative_to(root))
    with Clients(root, environment) as clients:
        script.work = work = Work(clients, script)
        started = time.monotonic()
        status = work.start("--board", "--parallel", 3, "--land", "--workflow", workflow, stdout=None).wait()
        seconds = time.monotonic() - started
        assert status == 0, f"`teamgraph work` exited with {status}"
        assert not work.client_processes(), "a client is still running"
    runs = [json.loads(teamgraph("run", "show", id, "--json")) for id in (1, 2, 3)]
    events = {each["title"]: [event["what"] for event in each["history"]] for each in runs}
    assert all(each.get("landed") for each in runs)
    assert "failed" in events[LIAR], "the lie was not caught"
    returns = [event["note"] for each in runs for event in each["history"] if event["what"] == "reopened"]
    assert len(returns) == 1 and "conflict" in returns[0], f"one conflict was to send a run back: {returns}"
    resumed = [turn for turn in work.model.turns if turn.title == KILLED and "was cut off" in turn.prompt]
    assert resumed and "def halve" in resumed[0].conversation, "the killed client did not resume its conversation"
    assert {turn.client for turn in work.model.turns} == set(DEVELOPERS.values())
    assert [task["status"] for task in json.loads(teamgraph("call", "board_list"))["tasks"]] == ["done"] * 3
    assert len(run(root, "git", "worktree", "list").splitlines()) == 1, "a worktree is left"
    assert run(remote, "git", "rev-parse", "HEAD") == first, "something was pushed unasked"
    # A call and the closing words, although the same agent is asked for the next step before it has ended its turn.
    assert all(used["input"] >= 200 for each in runs for used in each["usage"] if used["step"] == "feasibility")
    counted = sum(each["tokens"]["input"] for each in runs) // 100
    run(root, "git", "push", "-q")
    results = check_each_commit(folder, remote, first, setup, wheels)
    assert len(results) == 4, "a run did not land as one commit"
    print(f"\nAll three landed in {seconds:.0f} s and {len(work.model.turns)} turns.")
    print(
        f"The tokens of {counted} of the model's {len(work.model.requests)} replies were counted.", *results, sep="\n"
    )


if __name__ == "__main__":
    main()
