import asyncio

from teamgraph_checks.change import Change
from teamgraph_checks.diffs import parse_diff
from teamgraph_contracts.operations.enforcement import EnforcedRule
from teamgraph_contracts.operations.experts import Review
from teamgraph_memory.knowledge.enforcement import asking

RULE = EnforcedRule(id="r", title="A rule", gate=True, checks=[{"kind": "ask", "question": "Is it broken?"}])
DIFF = "--- a/a.py\n+++ b/a.py\n@@ -1,4 +1,5 @@\n a\n-b\n-moved\n+c\n d\n+  moved\n+e\n"


class Experts:
    """Stands for the bus. It has a model, which finds nothing or else never answers."""

    def __init__(self, *, is_silent=False):
        self.is_silent = is_silent
        self.lines = []

    async def call(self, operation, request, caller):
        self.lines += [(line.sign + line.text, line.is_new) for line in request.lines]
        if self.is_silent and request.lines:
            await asyncio.Event().wait()
        return Review(model="scripted")


def ask(experts, rule=RULE):
    return asyncio.run(asking.ask_model(experts, "project", [rule], Change("merge", parse_diff(DIFF))))


def test_the_model_gets_the_diff_in_order_and_a_moved_line_is_not_new():
    experts = Experts()
    assert ask(experts) == ([], ["r"])
    assert [text for text, _ in experts.lines] == DIFF.splitlines()[3:]
    assert [text for text, is_new in experts.lines if is_new] == ["+c", "+e"]


def test_a_waived_file_is_not_sent():
    experts = Experts()
    ask(experts, EnforcedRule(**RULE.to_wire() | {"waivers": [{"paths": ["a.py"]}]}))
    assert experts.lines == []


def test_a_model_that_is_too_slow_leaves_the_rule_unchecked(monkeypatch):
    monkeypatch.setattr(asking, "_GATE_WAIT_S", 0)
    [breach], asked = ask(Experts(is_silent=True))
    assert (breach.kind, breach.advisory, asked) == ("unchecked", True, [])
    assert "A late answer is kept" in breach.problem
