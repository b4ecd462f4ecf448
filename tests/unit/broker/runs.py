"""A workflow run over a checkout that exists only as fingerprints."""

import hashlib

from teamgraph_broker.workflow import actions, views
from teamgraph_broker.workflow.actions import StepContext
from teamgraph_broker.workflow.records import RUNS
from teamgraph_contracts.operations.workflow import CheckoutContent, WorkflowCall
from tests.support.teamwork import TEAM
from tests.unit.broker.world import World

CODE, DOCS, PROPOSAL, SPEC = "src/tax.py", "docs/tax.md", "handoff/neo/proposal.md", "handoff/neo/spec.md"
DOCUMENTS = {"proposal": PROPOSAL, "spec": SPEC}


class Run(World):
    """Run 1, started by neo, with its four files written."""

    def __init__(self, policy=TEAM, **fields):
        super().__init__(policy)
        self.files = {}
        request = WorkflowCall(action="start", title="Round the tax", content=self.content(), **fields)
        self.apply(actions.start, self.caller("neo"), request, StepContext(self.team, []))
        for path in (CODE, DOCS, PROPOSAL, SPEC):
            self.edit(path, 0)

    @property
    def record(self):
        return self.read(RUNS.find, 1)

    def show(self):
        return self.read(views.show, 1).runs[0]

    def edit(self, path, version):
        """Give a file new content. The version None deletes it."""
        digest = hashlib.sha1(f"{path}{version}".encode()).hexdigest()
        self.files[path] = "deleted" if version is None else f"100644 {digest}"

    def content(self):
        files = dict(self.files)
        return CheckoutContent(base="a" * 40, head="b" * 40, files=files, documents=files, committed=files)

    def complete(self, name, step, outcome=None, *, checkout=None, **fields):
        """Complete a step, and return the reply. `checkout` is what the broker sees."""
        request = WorkflowCall(action="complete", step=step, outcome=outcome, **{"content": self.content(), **fields})
        context = StepContext(self.team, [], checkout)
        return self.apply(lambda tx: views.result(tx, actions.complete(tx, self.caller(name), 1, request, context)))

    def go_to(self, step):
        while (run := self.record).step.name != step:
            self.complete(run.waiting_for[0], run.step.name, "approved", file=DOCUMENTS.get(run.step.name))
