"""A run's worktree through the real command: its commit under the hooks, `status`, and clean-up."""

import json
import os
import sysconfig
from pathlib import Path

from teamgraph_core.workspace.checkout import find_checkout
from tests.support.repositories import Repo
from tests.support.teamwork import TEAM
from tests.support.worktrees import write_hook

PATH = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
POLICY = f"""{TEAM}
[workflow]
worktrees = true
required_for_commit = true
default = "one"
[[workflow.steps.one]]
name = "implementation"
roles = ["dev"]
"""


def start(project, files):
    run = json.loads(project.cli("run", "start", "Round the tax", "--json").stdout)["runs"][0]
    worktree = Repo(Path(run["worktree"]))
    worktree.write(files)
    return run, worktree


def worktrees(project):
    listed = json.loads(project.cli("status", "--json", status=None).stdout)["worktrees"]
    return [each for each in listed if each["project"] == project.id]


def test_only_teamgraph_commits_in_a_worktree_and_the_repositorys_hook_may_ask_it(deployment):
    project = deployment.project(POLICY, {"src/cart.py": "TOTAL = 0\n"})
    write_hook(project, "pre-commit", "teamgraph run check-commit || exit")
    run, worktree = start(project, {"src/tax.py": "RATE = 2\n"})
    worktree.git("add", "src")

    refused = project.cli("run", "check-commit", cwd=worktree.root, status=1)
    project.cli("run", "complete", run["id"], "implementation", "--note", "Rounds half to even.", PATH=PATH)

    assert f"the worktree of run {run['id']}" in refused.stderr
    assert project.git("log", "--format=%s|%b", f"main..{run['branch']}").startswith("Round the tax|Rounds half")
    (listed,) = worktrees(project)
    assert (listed["run"], listed["state"], listed["path"]) == (run["id"], "ready to land", run["worktree"])
    assert listed["size_bytes"] > 0


def test_cancelling_and_forgetting_leave_the_work_on_branches(deployment):
    project = deployment.project(POLICY, {"src/cart.py": "TOTAL = 0\n"})
    cancelled, worktree = start(project, {"src/tax.py": "def round_tax(): ...\n"})
    forgotten, _ = start(project, {"src/fee.py": "FEE = 1\n"})
    project.cli("index", cwd=worktree.root)
    from_there = project.as_token(deployment.owner.token)
    from_there.client.checkout = find_checkout(worktree.root).id
    assert from_there.index_wait()["overlay_files"] == 1

    project.cli("run", "cancel", cancelled["id"], cwd=worktree.root)
    assert from_there.index_wait()["overlay_files"] == 0
    assert "has not landed" in project.cli("run", "clean").stdout

    project.owner.project_forget(id=project.id)
    assert [(each["run"], each["state"]) for each in worktrees(project)] == [(forgotten["id"], "forgotten")]
    project.cli("run", "clean")

    assert list(worktree.root.parent.iterdir()) == []
    assert project.git("diff", "--name-only", "main", cancelled["branch"]) == "src/tax.py\n"
    assert project.git("diff", "--name-only", "main", forgotten["branch"]) == "src/fee.py\n"
