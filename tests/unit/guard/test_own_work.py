"""Whose work a stop takes an uncommitted change to be. The gate's findings are given."""

import time

import pytest

from teamgraph_core.errors import DeadlineExceeded
from teamgraph_hook import own_work, working_tree
from teamgraph_hook.clients import adapter_for
from teamgraph_hook.events import Event, Moment
from teamgraph_hook.known_checks import KnownChecks
from teamgraph_hook.session import Session
from teamgraph_hook.stop_check import StopCheck, reminder
from teamgraph_hook.tasks import Task
from tests.unit.guard.offline import Guard, git, write

POLICY = """
[project]
id = "0123456789abcdef"
[roles.dev.paths]
modify = ["src"]
create = ["src"]
delete = ["src"]
"""


def finding(path, line=1, text="", **fields):
    usual = {"kind": "forbidden", "check": "line", "gate": True, "rule_id": "logging", "message": "Do not print."}
    return usual | {"id": f"{path} {text}", "path": path, "line": line} | fields


class Checkout:
    """A repository whose sessions get `kinds` from the server, or no answer if that is None."""

    def __init__(self, root):
        self.root, self.kinds, self.gate_runs, self.more_findings = root, ["line"], 0, []

    def session(self, moment, name, call=None, continued=False):
        event = Event(moment, name, str(self.root), call=call, continued=continued)
        return Session(adapter_for("codex"), event, time.monotonic() + 60)

    def prompt(self, name="own"):
        session = self.session(Moment.PROMPT, name)
        with session.record.change() as state:
            own_work.begin_turn(state)
        own_work.remember_others_work(session, working_tree.snapshot(session.checkout))

    def run(self, command, files, name="own"):
        call = adapter_for("codex").tool_call("Bash", {"command": command}, str(self.root))
        own_work.note_tool(self.session(Moment.BEFORE_TOOL, name, call), [])
        write(self.root, files)

    def edit(self, files, name="own"):
        call = adapter_for("codex").tool_call("apply_patch", {}, str(self.root))
        own_work.note_tool(self.session(Moment.BEFORE_TOOL, name, call), [str(self.root / path) for path in files])
        write(self.root, files)

    def stop(self, continued=False):
        session = self.session(Moment.STOP, "own", continued=continued)
        session.start_call = lambda *_, **__: Task(self._answer)
        return StopCheck(session, session.record.load()).reply()

    def findings(self, *_):
        self.gate_runs += 1
        return self.more_findings + [
            finding(str(file.relative_to(self.root)), number, text)
            for file in self.root.glob("*/*.py")
            for number, text in enumerate(file.read_text().splitlines(), start=1)
            if "print" in text
        ]

    def _answer(self):
        if self.kinds is None:
            raise DeadlineExceeded("It did not answer.")
        return {"findings": [], "kinds": self.kinds}


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    root = tmp_path / "shop"
    write(root, {"teamgraph.toml": POLICY, "src/cart.py": ""})
    git(root, "init", "-q")
    git(root, "add", ".")
    git(root, "commit", "-qm", "Start")
    Guard(root, monkeypatch, tmp_path / "home")
    monkeypatch.setenv("TEAMGRAPH_AGENT", "dev")
    checkout = Checkout(root)
    monkeypatch.setattr("teamgraph_hook.gate_process.uncommitted_findings", checkout.findings)
    checkout.prompt()
    return checkout


@pytest.mark.parametrize(
    "command", ["git status && git diff 2>&1 | head", "bash -lc 'grep -n \"->\" src/* 2> /dev/null'", "sed -n 1p a"]
)
def test_a_session_that_only_reads_is_not_checked(checkout, command):
    checkout.run(command, {"src/cart.py": "print('the person')"})

    assert (checkout.stop().refusal, checkout.gate_runs) == ("", 0)


@pytest.mark.parametrize(
    "command", ["make", "echo 1 > src/cart.py", "sed -i s/a/b/ src/cart.py", "git stash pop", "ls | xargs ./fix"]
)
def test_any_other_command_may_have_made_the_change(checkout, command):
    checkout.run(command, {"src/cart.py": "print(1)"})

    assert "[gate, src/cart.py:1] Do not print." in checkout.stop().refusal


def test_the_gate_runs_only_for_a_change_in_a_project_with_checks_for_it(checkout):
    checkout.run("make", {})
    checkout.stop()
    checkout.kinds = ["command", "commit"]
    checkout.run("make", {"src/cart.py": "print(1)"})

    assert (checkout.stop().refusal, checkout.gate_runs) == ("", 0)


def test_an_agent_that_only_edits_answers_for_those_files_alone(checkout):
    checkout.edit({"src/cart.py": "print(1)"})
    write(checkout.root, {"src/draft.py": "print('the person')"})

    assert "[gate, src/cart.py:1]" in checkout.stop().refusal


def test_what_another_session_edited_or_the_role_may_not_change_is_left_out(checkout):
    checkout.edit({"src/till.py": "print('a teammate')"}, name="other")
    checkout.run("make", {"src/cart.py": "print(1)", "docs/conf.py": "print('another role')"})

    assert "[gate, src/cart.py:1]" in checkout.stop().refusal


def test_lines_that_the_person_wrote_between_turns_stay_theirs(checkout):
    checkout.stop()
    write(checkout.root, {"src/cart.py": "print('the person')\n"})
    checkout.prompt()
    checkout.edit({"src/cart.py": "print(1)\nif debug:\n    print('the person')\n"})

    assert "[gate, src/cart.py:1]" in checkout.stop().refusal


def test_a_finding_is_told_again_only_after_it_was_put_right(checkout):
    told = []
    for text in ("print(1)", "x = 1\nprint(1)", "x = 1", "print(1)"):
        checkout.prompt()
        checkout.edit({"src/cart.py": text})
        told.append(bool(checkout.stop().refusal))

    assert told == [True, False, False, True]


def test_the_work_of_an_interrupted_turn_is_checked_at_the_next_stop(checkout):
    checkout.run("make", {"src/cart.py": "print(1)"})
    checkout.prompt()

    assert "src/cart.py:1" in checkout.stop().refusal


def test_an_outage_is_mentioned_once_and_the_work_is_checked_after_it(checkout):
    KnownChecks(checkout.session(Moment.STOP, "own").record.folder).remember(["line"])
    checkout.kinds = None
    checkout.edit({"src/cart.py": "print(1)"})
    first = checkout.stop()
    checkout.prompt()

    assert not first.refusal and "did not check" in first.notice
    assert not any(checkout.stop())
    checkout.kinds = ["line"]
    checkout.prompt()
    assert "src/cart.py:1" in checkout.stop().refusal


def test_a_check_that_did_not_finish_is_a_notice_and_holds_nothing_up(checkout):
    checkout.more_findings = [finding("", kind="unchecked", check="run", message="The tests ran out of time.")]
    checkout.edit({"src/cart.py": "x = 1"})

    assert checkout.stop() == ("", "", "Teamgraph left this to the gate: The tests ran out of time.")


def test_the_reminder_puts_gates_first_and_keeps_to_its_budget(monkeypatch):
    monkeypatch.delenv("TEAMGRAPH_CONTEXT_TOKENS", raising=False)
    warnings = [finding("src/a.py", gate=False, message=f"Rule {number}. " * 20) for number in range(100)]

    text = reminder([*warnings, *(finding("src/b.py", line) for line in range(1, 9))])

    assert text.splitlines()[2].endswith("src/b.py:5, and 3 more] Do not print.")
    assert len(text) < 4100 and "more left out" in text
