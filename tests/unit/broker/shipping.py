"""Runs whose jobs are reported by hand, over worktrees that exist only as fingerprints."""

import hashlib

from teamgraph_broker.workflow import actions, jobs, landing, views
from teamgraph_broker.workflow.actions import StepContext
from teamgraph_broker.workflow.records import RUNS
from teamgraph_contracts.evidence import Evidence
from teamgraph_contracts.operations.shipping import RunCommitted, RunLanding, RunPrepared, RunVerified
from teamgraph_contracts.operations.workflow import CheckoutContent, WorkflowCall
from tests.support.teamwork import TEAM
from tests.unit.broker.runs import CODE, DOCUMENTS
from tests.unit.broker.world import OWNER, World

COMMANDS = '[commands]\ntest = "pytest -q"\nlint = "ruff check"\n'
WORKTREES = f"{TEAM}{COMMANDS}[workflow]\nworktrees = true\n"
TWO_DEVS = f'{WORKTREES}[agents.dev-2]\nrole = "dev"\n'
BASE, COMMIT, NEW_BASE = "a" * 40, "b" * 40, "c" * 40


class ShippedRun:
    """A run that neo started, with its worktree prepared if the policy gives it one."""

    def __init__(
        self, world=None, *, policy=WORKTREES, title="Round the tax", workflow="small", prepare=True, paths=(), **brief
    ):
        self.world = world or World(policy)
        self.base, self.files, self.rules = BASE, {}, []
        request = WorkflowCall(
            action="start", title=title, workflow=workflow, paths=list(paths), content=self.content(), **brief
        )
        self.id = self.world.apply(actions.start, self.world.caller("neo"), request, self.context()).id
        if prepare and self.show().job == "prepare":
            self.prepare()

    def show(self):
        return self.world.read(views.show, self.id).runs[0]

    def events(self):
        return [(event.step, event.what) for event in self.show().history]

    def edit(self, path=CODE, version=0):
        self.files[path] = f"100644 {hashlib.sha1(f'{path}{version}'.encode()).hexdigest()}"

    def content(self, **changes):
        fields = {"base": self.base, "head": COMMIT, "files": self.files, "documents": self.files}
        return CheckoutContent(**fields | {"committed": self.files} | changes)

    def context(self, checkout=None):
        return StepContext(self.world.team, self.rules, checkout)

    def complete(self, name, step, outcome=None, **fields):
        request = WorkflowCall(action="complete", step=step, outcome=outcome, content=self.content(), **fields)
        caller, context = self.world.caller(name), self.context()
        return self.world.apply(lambda tx: views.result(tx, actions.complete(tx, caller, self.id, request, context)))

    def prepare(self, **fields):
        given = {"worktree": f"/trees/run-{self.id}", "base_branch": "main", "content": self.content()} | fields
        return self.report(jobs.prepared, RunPrepared(id=self.id, **given), self.world.team)

    def evidence(self, command, outcome="passed", **fields):
        given = {
            "line": self.world.policy.commands.get(command, ""),
            "exit_code": {"passed": 0, "failed": 1}.get(outcome),
            "duration_s": 2,
            "content": self.show().content_id(self.content()),
        }
        return Evidence(command=command, outcome=outcome, **given | fields)

    def verify(self, *evidence, caller=None, checkout=None, **fields):
        """Report this evidence, or with none given, that everything due has passed."""
        evidence = list(evidence) or [self.evidence(command) for command in self.show().to_verify]
        report = RunVerified(id=self.id, content=self.content(), evidence=evidence, **fields)
        return self.report(jobs.verified, caller or self.world.caller(OWNER), report, self.context(checkout))

    def commit(self, committed=None, **fields):
        content = self.content(committed=self.show().changes(self.files) if committed is None else committed)
        return self.report(jobs.committed, RunCommitted(id=self.id, content=content, **fields), self.context())

    def land(self, outcome="landed", **fields):
        given = {"commit": NEW_BASE, "content": self.content()} | fields
        report = RunLanding(id=self.id, outcome=outcome, **given)
        return self.report(landing.record, self.world.caller(OWNER), report, self.world.team)

    def cancel(self):
        return self.report(actions.cancel, self.world.caller(OWNER), self.id, None)

    def unblock(self):
        return self.report(actions.unblock, self.world.caller(OWNER), self.id, None, self.world.team)

    def report(self, rule, *arguments):
        return self.world.apply(lambda tx: views.job_result(tx, rule(tx, *arguments)))

    def go_to(self, step, note=None):
        """Pass every step and job until the named step is asked for, or with None until the run has finished."""
        while (run := self.show()).step != step or run.job:
            if run.job:
                {"verify": self.verify, "commit": self.commit}[run.job]()
                continue
            if run.step == "implementation" and CODE not in self.files:
                self.edit()
            if file := DOCUMENTS.get(run.step):
                self.edit(file)
            self.complete(run.waiting_for[0], run.step, "approved", file=file, note=note)
        return self

    @property
    def record(self):
        return self.world.read(RUNS.find, self.id)
