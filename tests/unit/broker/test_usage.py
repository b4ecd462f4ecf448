import pytest

from teamgraph_broker.presence.roster import find_member
from teamgraph_broker.workflow import usage
from teamgraph_contracts.evidence import Tokens
from teamgraph_contracts.operations.shipping import UsageReport
from teamgraph_core.errors import Forbidden, Invalid
from tests.unit.broker.shipping import WORKTREES, ShippedRun
from tests.unit.broker.world import OWNER, World


def report(world, name, output, session="one", cost_usd=None, **fields):
    request = UsageReport(session=session, tokens=Tokens(output=output, cost_usd=cost_usd), **fields)
    world.apply(usage.count, world.caller(name), request)


def counted(run):
    return {(each.agent, each.step): each.output for each in run.show().usage or []}


def test_only_the_growth_of_a_session_counts_across_steps_repeats_and_late_reports():
    run = ShippedRun()
    for total, cost in ((100, 0.1), (100, 0.1), (40, 0.04), (250, 0.3)):
        report(run.world, OWNER, total, cost_usd=cost, agent="dev", run=1, step="implementation")
    report(run.world, "dev", 30, session="two", run=1, step="implementation")
    report(run.world, "dev", 260, run=1, step="review")
    assert counted(run) == {("dev", "implementation"): 280, ("dev", "review"): 10}
    assert run.show().tokens == run.world.read(find_member, "dev").tokens == Tokens(output=290, cost_usd=0.3)


def test_tokens_count_for_the_step_that_was_completed_though_the_next_is_asked_for():
    run = ShippedRun(workflow="standard").go_to("validation")
    run.go_to("feasibility")
    report(run.world, "dev", 10)
    run.go_to("implementation")
    report(run.world, "dev", 30)
    report(run.world, "dev", 70)
    assert counted(run) == {("dev", "validation"): 10, ("dev", "feasibility"): 20, ("dev", "implementation"): 40}


def test_a_report_with_a_time_counts_for_the_step_of_that_time_and_idle_talk_for_none():
    world, times = World(WORKTREES), []

    def note_the_time():
        world.advance(minutes=1)
        times.append(world.now.isoformat())
        world.advance(minutes=10)

    note_the_time()
    run = ShippedRun(world, workflow="standard").go_to("feasibility")
    for step in ("implementation", "review", "tests"):
        note_the_time()
        run.go_to(step)
    note_the_time()
    for total, at in zip((1, 11, 111, 1111, 11111), times, strict=True):
        report(world, "dev", total, at=at)
    assert counted(run) == {("dev", "feasibility"): 10, ("dev", "implementation"): 1100}
    assert world.read(find_member, "dev").tokens.output == 11111


def test_a_report_for_another_agent_or_an_unknown_step_is_refused():
    world = ShippedRun().world
    with pytest.raises(Forbidden, match="only its own"):
        report(world, "dev", 1, agent="rev")
    with pytest.raises(Invalid, match="whose session"):
        report(world, OWNER, 1)
    with pytest.raises(Invalid, match="Did you mean 'review'"):
        report(world, "dev", 1, run=1, step="reveiw")
