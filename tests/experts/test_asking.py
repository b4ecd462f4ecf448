"""The `ask` check, from the gate to the model and back."""

import pytest

from teamgraph_contracts.operations.experts import MAX_REVIEW_CHARS
from teamgraph_core.errors import Invalid
from tests.support.chat import Call

POLICY = """
[rules.empty-state]
title = "Every list has an empty state"
level = "ci-gate"
paths = ["ui"]
checks = [{{ kind = "ask", question = "Is a list shown without an empty state?", blocks = {blocks} }}]
"""
SECRET = "ghp_" + "a1B2" * 9
OLD = "function Users() {\nreturn users.map(Row)\n}\n"
NEW = f"function Users() {{\n  return users.map(Row)\n}}\nconst token = '{SECRET}'\nconst list = orders.map(Row)\n"


def finds(*quotes):
    breaches = [{"path": "ui/a.tsx", "quote": quote, "reason": f"`{quote}` can be blank."} for quote in quotes]
    return Call("final_result", {"breaches": breaches})


def changed(deployment, *, blocks):
    project = deployment.project(POLICY.format(blocks=str(blocks).lower()), {"ui/a.tsx": OLD})
    project.git("switch", "-qc", "work")
    project.commit({"ui/a.tsx": NEW, "api/private.py": "salary = 7431\n"})
    return project


def gate(project, **arguments):
    verdict = project.owner.knowledge_gate(**{"diff": project.git("diff", "main") + "\n", **arguments})
    return [(each["kind"], each["gate"], each["line"]) for each in verdict["findings"]]


def test_a_breach_counts_only_on_a_new_line_and_the_same_change_is_asked_about_once(staffed, chat):
    project = changed(staffed, blocks=True)
    real, reindented, invented = "const list = orders.map(Row)", "return users.map(Row)", "return carts.map(Row)"
    chat.will(*[finds(real, reindented, invented)] * 3)
    output = project.cli("gate", status=1).stdout
    assert "ui/a.tsx:5" in output and "can be blank" in output and real not in output
    assert "Is a list shown" in chat.requests[0] and " function Users() {" in chat.requests[0]
    assert SECRET not in chat.requests[0] and "7431" not in chat.requests[0]
    assert "A quote is no line of the diff" in chat.requests[1]

    chat.will()
    project.commit({"api/private.py": "salary = 1\n"})
    assert gate(project) == [("forbidden", True, 5)]
    assert chat.requests == []


def test_the_model_only_warns_unless_told_otherwise_and_takes_the_trailers_place(staffed, chat):
    project = changed(staffed, blocks=False)
    chat.will(finds("const list = orders.map(Row)"))
    assert gate(project) == [("forbidden", False, 5)]
    project.commit({"ui/a.tsx": NEW.replace("orders.map(Row)", "orders.length ? orders.map(Row) : Empty")})
    chat.will(finds())
    assert gate(project) == []


def test_what_the_model_cannot_answer_is_unchecked(staffed, chat):
    project = changed(staffed, blocks=True)
    trailer = "Addresses: empty-state the list of orders is never empty here"
    chat.will(400)
    assert gate(project) == [("unaddressed", True, 1), ("unchecked", True, 1)]
    chat.will()
    assert gate(project, diff="", breaches=[], unread=["ui/large.tsx"], text=trailer) == [("unchecked", True, 1)]
    project.commit({"ui/b.tsx": "".join(f"const row{n} = {n}\n" for n in range(MAX_REVIEW_CHARS // 10))})
    assert gate(project, text=trailer) == [("unchecked", True, 1)]
    assert chat.requests == []


def test_examples_are_tried_on_the_model(staffed, chat):
    owner = staffed.project().owner
    check = {"kind": "ask", "question": "Can it be blank?", "bad": "list(orders)", "good": "list(orders) or EMPTY"}
    chat.will(*[lambda request: finds() if "EMPTY" in request else finds("list(orders)")] * 2)
    assert "not tried" not in owner.rule_add(title="Lists are never blank", paths=["ui"], checks=[check])["summary"]
    chat.will(finds(), finds())
    with pytest.raises(Invalid, match=r"checks\.0\.bad: the model lets this example pass"):
        owner.rule_add(title="Tables have a caption", paths=["ui"], checks=[check])


def test_without_a_model_the_trailer_serves_and_examples_are_said_to_be_untried(deployment):
    project = changed(deployment, blocks=True)
    assert gate(project) == [("unaddressed", True, 1)]
    assert gate(project, text="Addresses: empty-state the list of orders is never empty here") == []
    check = {"kind": "ask", "question": "Can it be blank?", "bad": "list(orders)"}
    added = project.owner.rule_add(title="Tables have a caption", paths=["ui"], checks=[check])
    assert "were not tried. No model is configured" in added["summary"]
