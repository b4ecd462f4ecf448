"""Land scripted runs while `land`, `advance` and the broker are killed, then check that no work is lost or doubled."""

import argparse
import contextlib
import json
import random
import subprocess
import sys
import time
from collections import Counter
from functools import partial

import psutil

from teamgraph_cli.runs.landing_state import landing_folder
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_core.workspace.git import GitFailed
from tests.support.deployment import Deployment
from tests.support.forking import Forked
from tests.support.landing import Shop, without_markers
from tests.support.scratch import scratch_folder

UNCOMMITTED = ["A  staged.txt", "?? draft.txt"]
_KILL_CHANCE = {"advance": 0.3, "land": 0.7}
_BROKER_KILL_CHANCE = 0.1
_MAX_ERRORS = 5
_PATIENCE_S = 300
_POLL_S = 0.001

tell = partial(print, file=sys.stderr, flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults.landing", description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with scratch_folder() as folder, Deployment(folder) as deployment:
        figures = Storm(deployment, options.seed, kills_broker=True).land_all(options.runs)
    print(json.dumps(figures, indent=2))
    return 1 if figures["findings"] else 0


class Storm:
    """The seed fixes the changes, their order and the dice. Where a kill strikes also depends on the machine's pace."""

    def __init__(self, deployment, seed, kills_broker=False):
        self.deployment, self.kills_broker = deployment, kills_broker
        self.seed, self.chance = seed, random.Random(seed)
        self.shop = Shop(deployment, self.advance)
        self.kills, self.setbacks, self.errors = Counter(), Counter(), []
        self.usual_s = {"advance": 1.0, "land": 2.0}
        self.log = self.shop.repo.root.parent / "commands.log"
        self.journal = landing_folder(find_checkout(self.shop.repo.root)) / "fast-forward.json"
        self.own_commits = 0

    def land_all(self, count):
        started, shop = time.monotonic(), self.shop
        shop.repo.write({"staged.txt": "staged\n", "draft.txt": "draft\n"})
        shop.repo.git("add", "staged.txt")
        ids = [shop.ready(f"Add item {n}", self.change(n))["id"] for n in range(1, count + 1)]
        while waiting := [id for id in ids if not self.is_done(id)]:
            tell(f"{len(waiting)} runs have yet to land.")
            together = self.chance.sample(waiting, min(len(waiting), self.chance.choice([1, 2])))
            if self.attempt("land", together):
                self.commit_as_person()
            for id in together:
                if shop.show(id)["status"] == "running":
                    self.mend(id)
        return {
            "seed": self.seed,
            "runs": count,
            "kills": dict(self.kills),
            "returned to the implementer": dict(self.setbacks),
            "the person's commits": self.own_commits,
            "errors that a second call got past": self.errors,
            "seconds": round(time.monotonic() - started),
            "findings": self.check(ids),
        }

    def change(self, number):
        """Runs 1 and 2 of every five conflict in a file, and runs 3 and 4 pass alone and fail together."""
        port = 9000 + (number - 1 if number % 5 == 4 else number)
        files = {f"items/{number}/{part}.txt": f"item {number}\n" * 500 for part in range(20)}
        files[f"ports/{number}.txt"] = f"{port}\n"
        return files | ({"list.txt": f"first\nitem {number}\n"} if number % 5 in (1, 2) else {})

    def mend(self, id):
        listed = (self.shop.worktree(id).root / "list.txt").read_text()
        is_conflict = listed != without_markers(listed)
        self.setbacks["conflict" if is_conflict else "failure"] += 1
        fix = {"list.txt": without_markers(listed)} if is_conflict else {f"ports/{id}.txt": f"{10_000 + id}\n"}
        self.shop.finish(id, fix)

    def is_done(self, id):
        run = self.shop.show(id)
        return run.get("landed") and not run.get("worktree")

    def advance(self, id):
        while self.shop.show(id).get("job"):
            self.attempt("advance", [id])

    def attempt(self, command, ids):
        """Run the command once for each id, all at once. Return whether they were killed."""
        environment, started = self.shop.project.environment(), time.monotonic()
        self.log.write_text("")
        processes = [Forked(["run", command, str(id)], environment, self.shop.repo.root, self.log) for id in ids]
        if self.kills_broker and self.chance.random() < _BROKER_KILL_CHANCE:
            wait_for(processes, self.chance.uniform(0, self.usual_s[command]))
            self.deployment.kill("broker")
            self.deployment.start("broker")
            self.kills["broker"] += 1
        elif self.chance.random() < _KILL_CHANCE[command]:
            if self.strike(command, processes):
                return True
        elif wait_for(processes, _PATIENCE_S):
            self.usual_s[command] = (self.usual_s[command] + (time.monotonic() - started) / len(ids)) / 2
        assert wait_for(processes, _PATIENCE_S), f"{command} hangs:\n{self.log.read_text()}"
        self.errors += [line for line in self.log.read_text().splitlines() if line.startswith(("teamgraph:", "Trace"))]
        assert len(self.errors) <= _MAX_ERRORS, f"{self.errors}\n{self.log.read_text()}"
        return False

    def strike(self, command, processes):
        """Kill at a random moment, or in the few milliseconds in which the person's files change."""
        is_aimed = command == "land" and self.chance.random() < 0.3 and not self.journal.exists()
        if is_aimed:
            wait_for(processes, _PATIENCE_S, self.journal.exists)
        wait_for(processes, self.chance.uniform(0, 0.02 if is_aimed else self.usual_s[command] * len(processes)))
        with_children = self.chance.random() < 0.5
        alive = [process for process in processes if process.poll() is None]
        for process in alive:
            kill(process, with_children)
            self.kills[command] += 1
            if with_children:
                self.kills["of these, with git and every other child"] += 1
        if alive and self.journal.exists():
            self.kills["of these, during the fast-forward"] += 1
        return bool(alive)

    def commit_as_person(self):
        """Git refuses while a killed git's lock is there, and the person then leaves it for later."""
        if self.chance.random() < 0.3:
            with contextlib.suppress(GitFailed):
                self.shop.repo.git("commit", "-qm", "The person's own", "--allow-empty", "--only")
                self.own_commits += 1

    def check(self, ids):
        shop, repo = self.shop, self.shop.repo
        subjects, listed = Counter(shop.subjects()), Counter(repo.git("show", "main:list.txt").splitlines())
        findings = [f"left over: {each}" for each in shop.leftovers()]
        for id in ids:
            landed = shop.show(id)["landed"]
            if subjects[f"Add item {id}"] != 1 or repo.git("log", "-1", "--format=%s", landed) != f"Add item {id}":
                findings.append(f"run {id} is on the base {subjects[f'Add item {id}']} times, and names {landed}")
            files = self.change(id)
            on_base = repo.git("ls-tree", "-r", "--name-only", "main", "--", *files).split()
            if set(on_base) != set(files) or ("list.txt" in files and listed[f"item {id}"] != 1):
                findings.append(f"the base lacks some of run {id}, or has it twice")
        if subjects["The person's own"] != self.own_commits:
            findings.append("a commit of the person's is lost")
        if (status := repo.git("status", "--short").splitlines()) != UNCOMMITTED:
            findings.append(f"the person's checkout is not as they left it: {status}")
        findings += [f"a traceback: {line}" for line in self.errors if line.startswith("Trace")]
        return findings + self.failing_commits()

    def failing_commits(self):
        clone = self.shop.repo.clone(self.shop.repo.root.parent / "clone")
        failing = []
        for commit in clone.git("rev-list", "main").split():
            clone.git("checkout", "-q", commit)
            line = "cp needs.txt installed.txt && sh check.sh && ! grep -r '^[<>=]\\{7\\}' list.txt"
            if subprocess.run(line, shell=True, cwd=clone.root, capture_output=True).returncode != 0:
                failing.append(f"the base fails its tests at {commit}")
        return failing


def wait_for(processes, seconds, has_happened=lambda: False):
    """Return whether all have ended within that time, or before the event."""
    deadline = time.monotonic() + seconds
    while any(process.poll() is None for process in processes):
        if time.monotonic() >= deadline or has_happened():
            return False
        time.sleep(_POLL_S)
    return True


def kill(process, with_children):
    """With its children, it ends as on a loss of power. Without, the git that it started runs on."""
    children = []
    with contextlib.suppress(psutil.NoSuchProcess):
        if with_children:
            psutil.Process(process.pid).suspend()
            children = psutil.Process(process.pid).children(recursive=True)
    for child in children:
        with contextlib.suppress(psutil.NoSuchProcess):
            child.kill()
    process.kill()
    process.wait()


if __name__ == "__main__":
    sys.exit(main())
