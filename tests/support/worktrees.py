"""A real repository whose runs get worktrees, with a stand-in for the broker that takes down the jobs' reports."""

import contextlib
import itertools
import os
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest

from teamgraph_cli.runs import cleanup, committing, preparing
from teamgraph_cli.runs.context import JobContext
from teamgraph_contracts.operations.workflow import CheckoutContent, Run, RunEvent
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_core.workspace.fingerprints import fingerprint_checkout
from tests.support.repositories import Repo

FILES = {"src/cart.py": "TOTAL = 0\n", "README.md": "# Shop\n", ".gitignore": ".env\nnode_modules\n.venv\nbuild/\n"}
STARTED = datetime(2026, 1, 1, tzinfo=UTC)
_CHANGES_THE_REPOSITORY = {"update-ref", "symbolic-ref", "worktree", "reset", "branch", "commit-tree", "--reset"}


class Reports:
    def __init__(self, checkout, project):
        self.checkout = checkout
        self.client = SimpleNamespace(project=project, url="http://127.0.0.1:1")
        self.last = {}
        self.tracked_branch = ""

    def call(self, operation, request):
        self.last[operation.name] = request
        return SimpleNamespace(branch=self.tracked_branch)


class Jobs:
    """One run, and its jobs. Each returns its report, and brings `run` up to date as the broker would."""

    def __init__(self, repo, policy=None, *, project="shop", **fields):
        self.repo = repo
        self.reports = Reports(find_checkout(repo.root), project)
        self.context = JobContext(self.reports, Policy.parse(policy or {}), sandbox=False)
        usual = {"id": 1, "title": "Round the tax", "started": STARTED, "branch": "teamgraph/run-1-round-the-tax"}
        folders = {"handoff": ["handoff/neo"], "left_out": ["handoff/neo", "target"]}
        fixed = {"workflow": "small", "status": "running", "step": "implementation", "owner": "neo", "updated": STARTED}
        self.run = Run(**usual | folders | fixed | fields)

    @property
    def worktree(self):
        return Repo(Path(self.run.worktree))

    def prepare(self):
        preparing.prepare(self.context, self.run.replace(job="prepare"))
        report = self.reports.last["run_prepared"]
        if report.content:
            self.run = self.run.replace(worktree=report.worktree, branch=report.branch, base=report.content.base)
        return report

    def prepared(self, files=None):
        report = self.prepare()
        assert report.content, report
        self.worktree.write(files or {})
        return self

    def content(self):
        return CheckoutContent.parse(fingerprint_checkout(self.worktree.root, self.run.base))

    def approve(self):
        self.run = self.run.replace(content=self.run.content_id(self.content()))
        return self

    def commit(self):
        committing.commit(self.context, self.run)
        report = self.reports.last["run_committed"]
        self.run = self.run.replace(commit=report.content.head)
        return report

    def shelve(self):
        cleanup.shelve(self.context, self.run)
        return self.reports.last["run_shelved"]

    def land(self):
        self.approve().commit()
        self.repo.git("merge", "--quiet", "--ff-only", self.run.commit)
        self.run = self.run.replace(status="finished", step=None, landed=self.run.commit)
        return self

    def remove_landed(self):
        return cleanup.remove_landed(self.context, self.run)

    def on_branch(self):
        """Return how the branch differs from the base, as `git diff --name-status` has it."""
        return self.repo.git("diff", "--name-status", self.run.base, self.run.branch).replace("\t", " ").splitlines()


def event(note, what="done", actor="dev"):
    return RunEvent(time=STARTED, actor=actor, step="implementation", what=what, note=note)


def write_hook(repo, name, script):
    repo.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
    (repo.root / ".git/hooks" / name).chmod(0o755)


class Killed(BaseException):
    pass


def is_killed(job, at_write):
    """Run a job that dies at its nth write to git or to its own records, and can do nothing after that."""
    writes, is_dead = itertools.count(), False

    def mortal(function, is_write):
        def call(*arguments, **options):
            nonlocal is_dead
            is_dead = is_dead or (is_write(arguments[0]) and next(writes) == at_write)
            if is_dead:
                raise Killed
            return function(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(Killed):
        patch.setattr(subprocess, "Popen", mortal(subprocess.Popen, _CHANGES_THE_REPOSITORY.intersection))
        patch.setattr(os, "replace", mortal(os.replace, bool))
        patch.setattr(os, "rmdir", mortal(os.rmdir, lambda folder: str(folder) == "src"))
        job()
    return is_dead
