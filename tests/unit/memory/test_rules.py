import pytest

from teamgraph_contracts.operations.knowledge import BusinessRule
from teamgraph_contracts.operations.rules import DeEscalate, RuleEdit
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_memory.knowledge.capture.feedback import record_business_rule
from teamgraph_memory.knowledge.enforcement.administration import deescalate, edit
from teamgraph_memory.knowledge.reports.violations import trace


def standing(rule):
    return rule.repeat_count, rule.severity, rule.enforcement


def test_what_an_agent_only_infers_escalates_nothing(team):
    stated = BusinessRule(title="Trials last a fortnight", domain="billing")
    id = team.write(record_business_rule, team.origin, team.code, stated).id
    assert team.write(record_business_rule, team.origin, team.code, stated.replace(confidence="inferred")).id == id
    assert team.rule(id).repeat_count == 1


def test_a_repeat_widens_a_rule_and_never_narrows_it(team):
    id = team.add_rule("Dates are ISO", products=["chat"], platforms=["ios"], paths=["app/**"], forbid="toLocale")
    reply = team.tell(
        "Dates are ISO", products=["pay"], platforms=["web"], scope="screen", paths=["!app", "web"], forbid="zzz"
    )
    traced = trace(team.knowledge, id)
    assert (traced.products, traced.rule.platforms) == (["chat", "pay"], ["ios", "web"])
    assert (traced.rule.scope, traced.rule.paths, traced.rule.forbid) == ("product", ["web", "app/**"], "toLocale")
    assert traced.rule.last_violated == traced.violations[0].date
    assert any("keeps its check" in notice for notice in reply.notices)


def test_an_agent_cannot_narrow_or_merge_away_a_rule_that_was_said_once(team):
    told, other = team.tell("Refunds need a ticket", by="scribe"), team.add_rule("Tooltips are short")
    (id,) = told.rule_ids
    with pytest.raises(Conflict, match=id):
        team.tell("Refunds need a ticket", amends=told.feedback_id, repeat_of=other)
    narrowed = team.tell("Refunds need a ticket", amends=told.feedback_id, paths=["nowhere"])
    assert "keeps its reach" in narrowed.notices[0]
    assert (team.rule(id).is_active, team.rule(id).paths) == (True, [])


def test_a_rule_and_its_opposite_never_merge(team):
    id = team.add_rule("Always show the price with tax")
    with pytest.raises(Invalid, match="opposite"):
        team.tell("Never show the price with tax", repeat_of=id)
    opposite = team.tell("Never show the price with tax")
    assert (opposite.rules_created, opposite.likely_repeats) == (1, None)
    assert any(f"contradict {id}" in notice for notice in opposite.notices)
    assert team.rule(id).repeat_count == 1


def test_reversing_a_naming_rule_contradicts_it(team):
    id = team.add_rule("Name the owner column user_id")
    reversal = team.tell("Name the owner column userId")
    assert any(f"contradict {id}" in notice for notice in reversal.notices)
    assert (reversal.rules_created, team.rule(id).repeat_count) == (1, 1)


def test_a_rule_with_a_history_cannot_be_merged_away(team):
    gate, other = team.add_rule("Lists load lazily", times=3), team.add_rule("Tooltips are short")
    with pytest.raises(Conflict, match=gate):
        team.tell("Lists load lazily", repeat_of=other)
    assert standing(team.rule(gate)) == (3, "must", "ci-gate")


def test_an_edit_that_cannot_hold_is_refused(team):
    id, _ = team.add_rule("Tabs close quickly", severity="should"), team.add_rule("Menus are short")
    with pytest.raises(Conflict, match="has that title"):
        team.write(edit, RuleEdit(id=id, title="menus are short", reason="So"), by="@owner")
    with pytest.raises(Invalid, match="down to: nice-to-have"):
        team.write(deescalate, DeEscalate(id=id, to="must", reason="So"), by="@owner")


def test_a_person_can_make_a_gate_whatever_the_count(team):
    id = team.add_rule("Tabs close quickly", severity="should")
    team.write(edit, RuleEdit(id=id, gate=True, reason="It matters"), by="@owner")
    assert standing(team.rule(id)) == (1, "must", "ci-gate")
