"""No order of calls skips a step."""

import contextlib
import random
from collections import Counter

import pytest

from teamgraph_broker.workflow import actions
from teamgraph_contracts.operations.workflow import CommitCheck
from teamgraph_core.errors import TeamgraphError
from tests.support.teamwork import ROLES, TEAM
from tests.unit.broker.runs import CODE, DOCS, DOCUMENTS, PROPOSAL, SPEC, Run
from tests.unit.broker.world import OWNER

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


class RecordedRun(Run):
    def __init__(self, workflow):
        super().__init__(f"{TEAM}[workflow]\nrequired_for_commit = true", workflow=workflow)
        self.accepted = []
        """Step, role, outcome and the files as they were, for each completion."""

    def attempt(self, step, role, outcome):
        awaited = list(self.record.asks)
        self.complete(role, step, outcome, note="Why", file=DOCUMENTS.get(step))
        self.accepted += [(step, each, outcome, dict(self.files)) for each in (awaited if role == OWNER else [role])]


def play(workflow, seed):
    """Make mostly the call that is due, so that runs get far, and otherwise any call by anyone."""
    chance, world = random.Random(seed), RecordedRun(workflow)
    steps = [step for step, _, _ in TURNS["standard"]]
    for _ in range(300):
        run, luck = world.record, chance.random()
        if run.status == "finished":
            break
        with contextlib.suppress(TeamgraphError):
            if luck < 0.45 and run.status == "running":
                outcome = "rejected" if chance.random() < 0.15 else "approved"
                world.attempt(run.step.name, chance.choice(list(run.asks)), outcome)
            elif luck < 0.85:
                step = chance.choice([run.step.name, chance.choice(steps)])
                world.attempt(step, chance.choice([*ROLES, OWNER]), chance.choice(["approved", "rejected", None]))
            elif luck < 0.92:
                world.edit(chance.choice([CODE, DOCS, PROPOSAL, SPEC]), chance.randrange(2))
            elif luck < 0.96:
                world.apply(actions.unblock, world.caller(OWNER), 1, None, world.team)
            else:
                world.apply(actions.check_commit, CommitCheck(run=1, content=world.content()), world.team)
    return world


@pytest.mark.parametrize("workflow", TURNS)
def test_a_run_finishes_only_after_every_step_passed_in_order_on_the_final_content(workflow):
    seen = Counter()
    for seed in range(120):
        world = play(workflow, seed)
        allowed = {(step, role) for step, roles, _ in TURNS[workflow] for role in roles}
        assert {call[:2] for call in world.accepted} <= allowed, seed
        seen.update(call[2] for call in world.accepted)
        seen[world.record.status] += 1
        if world.record.status != "finished":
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
