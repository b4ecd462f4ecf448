import pytest

from teamgraph_core.errors import Invalid
from tests.support.knowledge import rule, tell

TURNS = [
    {"by_user": True, "text": "Fix the form. From now on, never log e-mail addresses! Should we always retry?"},
    {"by_user": False, "text": "We decided to use Zod for forms. Safari does not support `showPicker` on dates."},
    {
        "by_user": False,
        "text": "Always check twice, I say.\n```\n# we decided to hack this\n```\nIt does not support that.",
    },
]


def test_a_person_edits_de_escalates_resolves_and_retires_on_record(project, dev):
    id = rule(dev, "No inline styles", times=3, platforms=["web"])
    edit = ["--title", "Styles live in CSS files", "--forbid", "style=", "--path", "ui", "--platform", ""]
    project.cli("rules", "edit", id, *edit, "--reason", "Make it checkable")
    change = {"edits": [{"path": "ui/a.html", "new_text": '<p style="x">'}]}
    assert dev.knowledge_check(**change)["blocked"]
    lowered = project.cli("rules", "de-escalate", id, "--to", "should", "--reason", "Too strict")
    assert lowered.stdout == f"{id} went from ci-gate to should, count 3 to 1.\n"
    assert not dev.knowledge_check(**change)["blocked"]
    assert tell(dev, "No inline styles")["repeat_details"][0]["repeat_count"] == 2
    project.cli("rules", "resolve", id, "--reason", "All moved")
    assert project.cli("rules", "list").stdout.splitlines()[1].split()[:6] == [id, "must", "2", "0", "yes", "Dana"]
    project.cli("rules", "retire", id, "--reason", "We use Tailwind")
    assert dev.knowledge_check(**change)["findings"] == dev.knowledge_briefing()["ids"] == []
    story = project.cli("rules", "show", id).stdout
    assert "platforms:" not in story.partition("History")[0]
    assert "forbid: none to `style=`. Reason: Make it checkable" in story
    assert story.endswith("retired by @owner. Reason: We use Tailwind\n")
    with pytest.raises(Invalid, match="is retired"):
        dev.knowledge_violations(action="record", rule_id=id)
    assert tell(dev, "No inline styles")["rules_created"] == 1


def test_a_proposal_binds_nobody_until_a_person_confirms_it(project, dev):
    ids = dev.knowledge_propose(session="s1", turns=TURNS)["ids"]
    assert [(each["kind"], each["title"]) for each in project.owner.proposal_list()["proposals"]][::-1] == [
        ("rule", "From now on, never log e-mail addresses"),
        ("decision", "We decided to use Zod for forms"),
        ("constraint", "Safari does not support `showPicker` on dates"),
    ]
    assert dev.knowledge_briefing()["ids"] == dev.memory_search(query="Zod forms")["hits"] == []
    assert ids[0] in project.cli("rules", "proposals").stdout
    project.cli("rules", "confirm", *ids[:2])
    project.cli("rules", "drop", ids[2])
    assert dev.knowledge_propose(session="s2", turns=TURNS)["ids"] == []
    decision, confirmed = dev.knowledge_briefing()["ids"]
    assert dev.memory_search(query="Zod forms")["hits"][0]["id"] == decision
    traced = dev.knowledge_trace(rule_id=confirmed)
    assert (traced["rule"]["repeat_count"], traced["origin"][0]["source_name"]) == (1, "@owner")


def test_proposals_keep_to_lanes_and_go_with_a_forgotten_session(deployment, project, dev):
    isolated = deployment.project("[project]\nisolated = true").agent("dev")
    assert isolated.knowledge_propose(session="s1", turns=TURNS)["ids"] == []
    dev.transcript_ingest(session="s1", turns=[{"id": "1", "speaker": "user", "text": "Hi", "time": "2025-01-01"}])
    dev.knowledge_propose(session="s1", turns=TURNS[1:])
    kept = dev.knowledge_propose(session="s2", turns=TURNS[:1])["ids"]
    dev.transcript_forget(session="s1")
    assert [each["id"] for each in project.owner.proposal_list()["proposals"]] == kept


def test_an_edit_keeps_every_forbidden_pattern_or_clears_them(project, dev):
    id = rule(dev, "No dynamic code")
    for options, stored in ((["--forbid", "eval", "--forbid", "exec"], "eval|exec"), (["--forbid", ""], None)):
        project.cli("rules", "edit", id, *options, "--reason", "Be precise")
        assert dev.knowledge_trace(rule_id=id)["rule"].get("forbid") == stored
