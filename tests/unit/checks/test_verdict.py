import pytest

from teamgraph_checks.breaches import Hit, breach
from teamgraph_checks.verdict import decide
from tests.unit.checks.changes import gate

SCREENS = gate(name="empty-state", title="Every list has an empty state", paths=["ui"])
ASK = {"kind": "ask", "question": "Does every list have an empty state?"}


def merging(rule, *hits, check="line", **arguments):
    breaches = [breach(rule, check, hit) for hit in hits]
    return decide([rule], breaches, **{"stage": "merge", "changed": ["ui/a.tsx"]} | arguments)


@pytest.mark.parametrize(
    "reason",
    [
        *("", "n/a", "N.A.", "(none)", "TODO", "done!", "ok", "-", "...", "<reason>", "not applicable", "yes, done"),
        *("doesn't apply", "Every list has an empty state.", "done: every list has an empty state", "empty-state"),
    ],
)
def test_an_empty_reason_does_not_address_a_gate(reason):
    verdict = merging(SCREENS, text=f"Addresses: rule-1 {reason}")
    assert verdict.blocked
    assert "Its trailer gives no reason" in verdict.findings[0].message


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Addresses: rule-1 shows a hint\n  when empty", "shows a hint when empty"),
        ("\ufeff- **Addresses:** `Empty-State`: n/a, no list changes\r\n", "n/a, no list changes"),
        ("Addresses: empty-state 空のときはヒントを表示\rAddresses: rule-1 todo", "空のときはヒントを表示"),
    ],
)
def test_a_reason_addresses_a_gate_by_its_id_or_name(text, reason):
    verdict = merging(SCREENS, text=text)
    assert (verdict.blocked, [each.reason for each in verdict.addressed]) == (False, [reason])


def test_a_message_names_the_rule_as_its_team_does():
    [finding] = merging(SCREENS, text="<!--\nAddresses: rule-1 like so\n-->").findings
    assert finding.message.startswith('"Every list has an empty state" (empty-state). It has no automatic check')
    assert finding.message.endswith("`Addresses: empty-state <reason>`.")
    [finding] = merging(gate(asked_by="Dana", repeat_count=3, forbid="x"), Hit("forbidden", "No.", "a.py")).findings
    assert finding.message == '"Keep it tidy" (rule-1, asked for by Dana, raised 3 times). No.'


def test_only_a_merge_under_a_gate_without_checks_needs_a_trailer():
    assert not merging(SCREENS, stage="draft").findings
    assert not merging(SCREENS, changed=["docs/a.md"]).findings
    assert not merging(SCREENS.replace(gate=False)).findings
    assert not merging(gate({"kind": "command", "forbid": "pip"})).findings


def test_the_trailer_serves_for_a_question_that_no_model_answered():
    rule = gate(ASK | {"paths": ["ui"]}, forbid="x")
    assert [each.kind for each in merging(rule).findings] == ["unaddressed"]
    assert not merging(rule, text="Addresses: rule-1 shows a hint").blocked
    assert not merging(rule, asked=["rule-1"]).blocked
    assert not merging(rule, changed=["docs/a.md"]).blocked


@pytest.mark.parametrize("blocks", [False, True])
def test_a_models_answer_blocks_only_if_a_person_said_so(blocks):
    verdict = merging(
        gate(ASK | {"blocks": blocks}), Hit("forbidden", "No.", "ui/a.tsx"), check="ask", asked=["rule-1"]
    )
    assert (verdict.blocked, len(verdict.findings)) == (blocks, 1)


def test_what_could_not_be_checked_is_reported_and_never_hides_a_block():
    rule, unchecked = gate(forbid="x"), [Hit("unchecked", "Unread.", f"{number}.py") for number in range(25)]
    verdict = merging(rule, *unchecked)
    assert (verdict.blocked, verdict.findings[0].gate, verdict.left_out) == (False, True, 5)
    verdict = merging(rule, *unchecked, Hit("forbidden", "No.", "a.py"))
    assert (verdict.blocked, verdict.findings[0].kind) == (True, "forbidden")


@pytest.mark.parametrize(
    ("waiver", "is_waived"),
    [
        ({"paths": ["ui"]}, True),
        ({"paths": ["api"]}, False),
        ({"branch": "hotfix"}, True),
        ({"branch": "other", "paths": ["ui"]}, False),
        ({"findings": ["0123456789"]}, False),
    ],
)
def test_a_waiver_exempts_what_matches_all_of_its_fields(waiver, is_waived):
    verdict = merging(gate(forbid="x", waivers=[waiver]), Hit("forbidden", "No.", "ui/a.tsx"), branch="hotfix")
    assert (verdict.blocked, verdict.waived) == ((False, 1) if is_waived else (True, 0))
