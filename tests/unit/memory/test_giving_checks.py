import json

import pytest

from teamgraph_contracts.check_wording import describe
from teamgraph_contracts.checks import RuleCheck
from teamgraph_contracts.operations.enforcement import Check, Gate
from teamgraph_contracts.operations.knowledge import BusinessRule, GivenRule, Ingest
from teamgraph_contracts.operations.knowledge_guarding import ViolationsCall
from teamgraph_contracts.operations.rules import ProposalSettle, RuleAdd, RuleEdit
from teamgraph_core.errors import Conflict, Forbidden, Invalid, NotFound
from teamgraph_memory.knowledge.capture.feedback import record_business_rule, record_feedback
from teamgraph_memory.knowledge.enforcement.administration import add, edit
from teamgraph_memory.knowledge.enforcement.gate import MergeCheck, check_edit
from teamgraph_memory.knowledge.model.offers import list_offers, settle_offer
from teamgraph_memory.knowledge.reports import violations

NO_PIP = {"kind": "command", "forbid": ["pip"], "instead": "uv"}
WARNING = "hold up every change"


def amend(team, by="dev", **rule):
    return team.write(record_feedback, team.origin, team.code, Ingest(rules=[rule]), {}, by=by)


def add_rule(team, title="Use uv", **rule):
    return team.write(add, team.origin, team.code, RuleAdd(title=title, **rule), by="@owner")


def stated(team, id):
    return [check.stated() for check in team.rule(id).checks]


@pytest.mark.parametrize(
    ("check", "message"),
    [
        (NO_PIP | {"bad": "uv add x"}, "checks.0.bad: "),
        ({"kind": "line", "forbid": "("}, "checks.0.forbid"),
        ({"kind": "run", "command": "rm -rf x"}, "checks.0.command: .* under .commands."),
    ],
)
def test_a_check_is_refused_on_every_way_in_and_nothing_is_stored(team, check, message):
    id = team.add_rule("Known")
    before = team.knowledge
    for way in (
        lambda: team.tell("New", checks=[check]),
        lambda: team.tell("Known", checks=[check]),
        lambda: amend(team, id=id, checks=[check]),
        lambda: add_rule(team, checks=[check]),
        lambda: team.write(edit, RuleEdit(id=id, reason="So", checks=[check]), team.project, by="@owner"),
    ):
        with pytest.raises(Invalid, match=f"{message}.*Nothing was stored"):
            way()
    assert team.knowledge is before


def test_only_a_person_lets_a_model_block(team):
    check = {"kind": "ask", "question": "Is there an empty state?", "blocks": True}
    with pytest.raises(Forbidden, match=r"rules\.0\.checks\.0\.blocks"):
        team.tell("Lists have an empty state", checks=[check])
    assert stated(team, team.add_rule("Lists have an empty state", checks=[check], by="@owner")) == [check]


def test_a_rule_against_keys_is_proven_on_a_key_and_keeps_none(team):
    check = {"kind": "line", "forbid": ["ghp_[A-Za-z0-9]{36}"], "good": "key = env('KEY')"}
    id = team.add_rule("No keys", checks=[check | {"bad": f"key = 'ghp_{'a1' * 18}'"}])
    assert stated(team, id) == [check]


def test_an_agent_gives_a_first_check_without_a_mention_and_cannot_replace_another_s(team):
    id = add_rule(team, "Leave the client alone", level="should", paths=["client"]).id
    reply = amend(team, id=id, checks=[{"kind": "frozen"}])
    assert (reply.rules_repeated, team.rule(id).repeat_count, team.rule(id).level) == (0, 1, "should")
    amend(team, id=id, checks=[{"kind": "frozen", "unless": ["api"]}])
    for reply in (amend(team, by="rev", id=id, checks=[NO_PIP]), team.tell("Leave the client alone", checks=[NO_PIP])):
        assert "The check given here was not taken" in reply.notices[0]
    assert stated(team, id) == [{"kind": "frozen", "unless": ["api"]}]


def test_an_agents_check_for_a_gate_waits_for_a_person(team):
    id = add_rule(team, level="ci-gate").id
    amend(team, id=id, forbid="nothing")
    (replaced,) = list_offers(team.knowledge, team.project.id)
    notice = amend(team, id=id, checks=[NO_PIP]).notices[0]
    offer = violations.trace(team.knowledge, id).offer
    assert f"`teamgraph rules confirm {offer.id}`" in notice
    assert MergeCheck(team.knowledge, team.project, Gate(files=["a.py"])).decide().blocked
    with pytest.raises(NotFound):
        team.write(settle_offer, ProposalSettle(id=replaced.id, confirm=True), by="@owner")
    team.write(settle_offer, ProposalSettle(id=offer.id, confirm=True), by="@owner")
    checked = check_edit(team.knowledge, team.project, "", Check(commands=[["pip", "install", "x"]]))
    assert (checked.blocked, checked.kinds, list_offers(team.knowledge, "")) == (True, ["command"], [])


@pytest.mark.parametrize(
    ("given", "pattern"),
    [
        (["print", "(?i)todo"], "print|(?:(?i)todo)"),
        (json.dumps(["a", "b"]), "a|b"),
        ([12], "[12]"),
        ("[ab]", "[ab]"),
    ],
)
def test_a_rules_own_forbid_may_be_a_list(given, pattern):
    assert GivenRule(title="Tidy", forbid=given).forbid == pattern


def test_a_paraphrase_merges_in_one_call_before_or_after(team):
    id = team.add_rule("Responses have a copy button", checks=[NO_PIP])
    (likely,) = team.tell("Each response must have a copy button", forbid="nocopy").likely_repeats
    with pytest.raises(Conflict):
        amend(team, by="rev", id=likely.id, repeat_of=id)
    for _ in range(2):
        assert amend(team, id=likely.id, repeat_of=likely.repeat_of).rule_ids == [id]
    assert (team.rule(id).repeat_count, team.rule(likely.id).superseded_by) == (2, id)
    assert len(violations.trace(team.knowledge, id).origin) == 2
    again = Ingest(source="Dana", role="founder", feedback="Where is it?", rules=[{"repeat_of": id}])
    assert team.write(record_feedback, team.origin, team.code, again, {}).repeat_details[0].repeat_count == 3


@pytest.mark.parametrize(
    "arguments", [{}, {"rules": [{"title": "New"}]}, {"feedback": "Again", "rules": [{"id": "x"}]}]
)
def test_a_statement_needs_its_source(arguments):
    with pytest.raises(Invalid, match=r"source, role.*required"):
        Ingest.parse(arguments)


def test_whoever_brings_a_rule_without_globs_or_check_near_a_gate_is_told(team):
    assert WARNING not in str(team.tell("Be kind").notices)
    assert "One more mention or violation" in team.tell("Be kind").notices[0]
    assert WARNING in team.tell("Be kind").notices[0]
    business = BusinessRule(title="Be fair", domain="sales")
    assert WARNING in [team.write(record_business_rule, team.origin, team.code, business) for _ in "12"][1].notices[-1]
    broken = ViolationsCall(action="record", rule_id=team.add_rule("Be brief"))
    assert WARNING in team.write(violations.record, team.project, broken).notices[0]
    assert WARNING in add_rule(team, "Be quick", level="ci-gate").summary
    to_gate = RuleEdit(id=add_rule(team, "Be calm").id, gate=True, reason="So")
    assert WARNING in team.write(edit, to_gate, by="@owner").summary
    for title, reach in (("Be neat", {"paths": ["src"]}), ("Use uv", {"checks": [NO_PIP]})):
        assert WARNING not in str([team.tell(title, **reach).notices for _ in range(3)])


def test_a_gate_that_the_server_cannot_check_blocks_a_caller_that_ran_nothing(team):
    id = add_rule(team, "Name the ticket", level="ci-gate", checks=[{"kind": "commit", "require": "#[0-9]+"}]).id

    def run(**request):
        check = MergeCheck(team.knowledge, team.project, Gate(files=["a.py"], **request))
        verdict = team.write(check.record, check.decide())
        return verdict.blocked, [each.kind for each in verdict.findings]

    assert run() == (True, ["unchecked"])
    assert run(unread=[], text="Fix #1") == (True, ["missing"])
    assert run(messages=["Fix #1"]) == run(breaches=[]) == (False, [])
    unchecked = {"id": "1", "rule_id": id, "check": "commit", "kind": "unchecked", "problem": "No git."}
    assert run(breaches=[unchecked]) == (False, ["unchecked"])
    assert team.rule(id).repeat_count == 1


@pytest.mark.parametrize(
    ("check", "words"),
    [
        (NO_PIP, "forbids running `pip` (use `uv`)"),
        ({"kind": "line", "require": "SPDX", "when": "def"}, "requires `SPDX` in a file that gains `def`"),
        ({"kind": "import", "forbid": ["a", "b"], "paths": ["ui"]}, "forbids importing `a` or `b` (in ui)"),
        (
            {"kind": "code", "language": "python", "forbid": {"kind": "lambda"}},
            'forbids python code `{"kind": "lambda"}`',
        ),
    ],
)
def test_a_check_is_put_into_words(check, words):
    assert describe(RuleCheck.parse(check)) == words
