"""No order of calls skips a step. The rules run here without a bus, so that tens of thousands of calls are cheap."""

import hashlib
import random
import tomllib
from collections import Counter
from datetime import UTC, datetime

import pytest

from teamgraph_broker.log.state import Entry, State, Transaction
from teamgraph_broker.presence.crew import Crew
from teamgraph_broker.workflow import actions
from teamgraph_broker.workflow.runs import RUNS
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.workflow import CheckoutContent, WorkflowCall
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.errors import TeamgraphError
from tests.support.teamwork import ROLES, TEAM

NOW = datetime(2030, 1, 1, tzinfo=UTC)
CREW = Crew(Policy.parse(tomllib.loads(TEAM)), online=frozenset(), gone=frozenset(), cutoff=NOW)
PERSON = Caller(kind="person", name="@owner", person="owner")
CALLERS = {role: Caller(kind="agent", name=role, role=role, person="owner") for role in ROLES} | {"person": PERSON}
CODE, DOCS, PROPOSAL, SPEC = "src/tax.py", "docs/tax.md", "handoff/neo/proposal.md", "handoff/neo/spec.md"

# Written out, so that the test does not take its expectations from the code: step, role, and what it vouches for.
TURNS = {
    "standard": [
        ("proposal", ["neo"], []),
        ("validation", ["doc", "dev"], [PROPOSAL]),
        ("feedback", ["neo"], []),
        ("spec", ["neo"], []),
        ("feasibility", ["dev"], [SPEC]),
        ("implementation", ["dev"], []),
        ("review", ["rev"], [CODE, SPEC]),
        ("tests", ["val"], [CODE, SPEC]),
        ("docs", ["doc"], [DOCS]),
        ("commit", ["neo"], []),
    ],
    "small": [("implementation", ["dev"], []), ("review", ["rev"], [CODE, DOCS]), ("commit", ["neo"], [])],
}


class World:
    def __init__(self, workflow):
        self.state = State()
        self.files = {}
        self.accepted = []
        """Step, role, outcome and the files as they were, for each completion."""
        self.apply(
            lambda tx: actions.start(
                tx,
                CALLERS["neo"],
                WorkflowCall(action="start", title="T", workflow=workflow, content=self.content()),
                CREW,
                [],
            )
        )
        for path in (CODE, DOCS, PROPOSAL, SPEC):
            self.edit(path, 0)

    @property
    def run(self):
        return RUNS.find(Transaction(self.state, NOW), 1)

    def edit(self, path, version):
        self.files[path] = f"100644 {hashlib.sha1(f'{path}{version}'.encode()).hexdigest()}"

    def content(self):
        files = dict(self.files)
        return CheckoutContent(base="a" * 40, head="b" * 40, files=files, documents=files, committed=files)

    def apply(self, rule):
        transaction = Transaction(self.state, NOW)
        try:
            rule(transaction)
        except TeamgraphError:
            return False
        entry = Entry(previous=0, time=NOW, actor="", operation="", key="", changes=transaction.changes(), reply={})
        self.state.apply(entry, 0)
        return True

    def complete(self, step, role, outcome):
        file = {"proposal": PROPOSAL, "spec": SPEC}.get(step)
        call = WorkflowCall(
            action="complete", step=step, outcome=outcome, note="Why", file=file, content=self.content()
        )
        if self.apply(lambda tx: actions.complete(tx, CALLERS[role], actions.open_run(tx, 1), call, CREW, [])):
            self.accepted.append((step, role, outcome, dict(self.files)))


def play(workflow, seed):
    """Mostly the call that is due, so that runs get far, and otherwise anything by anyone."""
    chance, world = random.Random(seed), World(workflow)
    steps = [step for step, _, _ in TURNS["standard"]]
    for _ in range(300):
        run, luck = world.run, chance.random()
        if run.status == "finished":
            break
        if luck < 0.45 and run.status == "running":
            outcome = "rejected" if chance.random() < 0.15 else "approved"
            world.complete(run.step.name, chance.choice(list(run.asks)), outcome)
        elif luck < 0.85:
            step = chance.choice([run.step.name, chance.choice(steps)])
            world.complete(step, chance.choice(list(CALLERS)), chance.choice(["approved", "rejected", None]))
        elif luck < 0.92:
            world.edit(chance.choice([CODE, DOCS, PROPOSAL, SPEC]), chance.randrange(2))
        elif luck < 0.96:
            world.apply(lambda tx: actions.unblock(tx, PERSON, actions.open_run(tx, 1), None, CREW))
        else:
            world.apply(lambda tx: actions.commit_refusal(tx, actions.open_run(tx, 1), [], world.content(), CREW))
    return world


@pytest.mark.parametrize("workflow", TURNS)
def test_a_run_finishes_only_after_every_step_passed_in_order_on_the_final_content(workflow):
    seen = Counter()
    for seed in range(120):
        world = play(workflow, seed)
        allowed = {(step, role) for step, roles, _ in TURNS[workflow] for role in roles}
        assert {call[:2] for call in world.accepted} <= allowed, seed
        seen.update(call[2] for call in world.accepted)
        seen[world.run.status] += 1
        if world.run.status != "finished":
            continue
        last = {call[:2]: index for index, call in enumerate(world.accepted)}
        previous = -1
        for step, roles, vouched in TURNS[workflow]:
            turns = [last[step, role] for role in roles]
            assert min(turns) > previous, (seed, step)
            previous = max(turns)
            for _, _, outcome, files in (world.accepted[turn] for turn in turns):
                assert outcome != "rejected", (seed, step)
                assert [files[path] for path in vouched] == [world.files[path] for path in vouched], (seed, step)
    assert seen["finished"] >= 40
    assert seen["rejected"] >= 20
