import pytest

from teamgraph_contracts.operations.enforcement import Gate
from teamgraph_contracts.operations.rules import DeEscalate, RuleEdit, Waive
from teamgraph_memory.knowledge.enforcement.administration import deescalate, edit, waive
from teamgraph_memory.knowledge.enforcement.gate import MergeCheck
from teamgraph_memory.knowledge.model.escalation import record_violation
from teamgraph_memory.knowledge.reports.violations import trace

TITLE = "Log, do not print"


@pytest.fixture
def id(team):
    return team.add_rule(TITLE, severity="nice-to-have", forbid=r"print\(")


def alarm(team, branch, *lines, path="src/a.py"):
    """Run the gate on a branch that adds these lines, and return the findings' ids."""
    request = Gate(edits=[{"path": path, "new_text": "\n".join(lines or [f"print({branch!r})"])}], branch=branch)
    check = MergeCheck(team.knowledge, team.project, request)
    return [each.id for each in team.write(check.record, check.decide()).findings]


def waiving(team, id, **limits):
    return team.write(waive, team.project, Waive(id=id, reason="A sample", **limits), by="@owner").summary


def standing(team, id):
    return team.rule(id).repeat_count, team.rule(id).level


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_two_false_alarms_are_taken_back_in_either_order(team, id, order):
    findings = [alarm(team, "one"), alarm(team, "two")]
    assert standing(team, id) == (3, "ci-gate")
    assert "count 3 to 2, ci-gate to must" in waiving(team, id, findings=findings[order[0]])
    assert standing(team, id) == (2, "must")
    waiving(team, id, findings=findings[order[1]])
    traced = trace(team.knowledge, id)
    assert (standing(team, id), traced.violations, traced.rule.last_violated) == ((1, "nice-to-have"), [], None)
    assert (traced.history[-1].action, traced.history[-1].author) == ("taken back", "@owner")
    assert alarm(team, "one") == []


def test_what_people_said_still_counts(team, id):
    finding = alarm(team, "one")
    team.tell(TITLE, severity="should")
    waiving(team, id, findings=finding)
    assert standing(team, id) == (2, "must")
    team.tell(TITLE)
    waiving(team, id, findings=alarm(team, "two"))
    assert standing(team, id) == (3, "ci-gate")


def test_a_violation_stays_until_all_of_its_findings_are_waived(team, id):
    first, second = alarm(team, "one", "print(1)", "print(2)")
    (later,) = alarm(team, "one", "print(3)")
    for finding in (first, second):
        assert "Still counted" in waiving(team, id, findings=[finding])
        assert standing(team, id) == (2, "must")
    waiving(team, id, findings=[later])
    assert standing(team, id) == (1, "nice-to-have")


def test_findings_beyond_those_shown_keep_a_violation(team, id):
    shown = alarm(team, "one", *(f"print({number})" for number in range(25)))
    waiving(team, id, findings=shown)
    assert standing(team, id) == (2, "must")
    waiving(team, id, paths=["src"])
    assert standing(team, id) == (1, "nice-to-have")


def test_a_waiver_takes_back_only_what_it_covers(team, id):
    alarm(team, "one", path="docs/a.py")
    alarm(team, "main")
    for limits, count in (({"paths": ["docs"], "branch": "two"}, 3), ({"paths": ["docs"]}, 2), ({"branch": "main"}, 1)):
        waiving(team, id, **limits)
        assert team.rule(id).repeat_count == count


@pytest.mark.parametrize(
    ("alarms", "change", "level"),
    [
        (1, {"gate": True}, "ci-gate"),
        (2, {"gate": True}, "ci-gate"),
        (1, {"severity": "must"}, "must"),
        (2, {"severity": "should"}, "should"),
        (2, {"title": "Severity: log it"}, "nice-to-have"),
    ],
)
def test_a_level_that_a_person_set_stays(team, id, alarms, change, level):
    for number in range(alarms):
        alarm(team, f"branch-{number}")
    team.write(edit, RuleEdit(id=id, reason="So", **change), by="@owner")
    waiving(team, id, paths=["src"])
    assert standing(team, id) == (1, level)


def test_a_de_escalation_is_not_subtracted_twice(team, id):
    team.tell(TITLE)
    before = alarm(team, "one")
    team.write(deescalate, DeEscalate(id=id, reason="So"), by="@owner")
    after = alarm(team, "two")
    waiving(team, id, findings=before)
    assert standing(team, id) == (3, "ci-gate")
    waiving(team, id, findings=after)
    assert standing(team, id) == (2, "must")


@pytest.mark.parametrize(("findings", "count"), [(19, 1), (20, 2)])
def test_a_stored_violation_that_may_have_been_cut_off_is_kept(team, id, findings, count):
    ids = [f"f{number}" for number in range(findings)]
    fields = {"project": team.project.id, "findings": ids, "places": ["src/a.py:1"] * findings, "detected_by": "ci"}
    team.write(lambda uow: record_violation(uow, team.rule(id), **fields))
    waiving(team, id, findings=ids)
    assert team.rule(id).repeat_count == count
