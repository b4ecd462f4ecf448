"""The real clients, against a scripted model. It shows what reaches a model, not whether a real one obeys it."""

import re

import pytest

from tests.clients.rig.clients import teamgraph_tool
from tests.clients.rig.model import Use
from tests.support.hooks import checked_rules
from tests.support.indexing import checkout_api, found
from tests.support.waiting import eventually

PATCH = "*** Begin Patch\n*** Add File: src/refund.py\n+def issue_refund(): ...\n*** End Patch\n"
SHELLS = {"claude": ("Bash", "command"), "codex": ("exec_command", "cmd"), "gemini": ("run_shell_command", "command")}


def read_then_write(client, root):
    cart, new = (
        str(root / "src/cart.py"),
        {"file_path": str(root / "src/refund.py"), "content": "def issue_refund(): ..."},
    )
    return {
        "claude": [Use("Read", {"file_path": cart}), Use("Write", new)],
        "codex": [Use("exec_command", {"cmd": "cat src/cart.py"}), Use("apply_patch", PATCH)],
        "gemini": [Use("read_file", {"file_path": cart}), Use("write_file", new)],
    }[client]


def conversation(api, query):
    hits = api.memory_search(query=query, kinds=["conversation"])["hits"]
    turns = (turn for hit in hits for turn in (*hit.get("preceded_by", []), hit, *hit.get("followed_by", [])))
    return [(turn["speaker"], turn["text"]) for turn in turns]


def status_of(project, agent):
    return {each["name"]: each["status"] for each in project.owner.team_status()["agents"]}.get(agent)


@pytest.mark.parametrize("client", ["claude", "codex", "gemini"])
def test_a_session_is_briefed_recalls_works_and_is_remembered(shop, clients, client):
    rev = shop.agent("rev")
    rev.memory_save(text="Invoices round half-even, because the auditors insist.")
    rev.memory_save(text="Lawyers must see any change to src/cart.py")
    steps = [
        *read_then_write(client, shop.root),
        teamgraph_tool(client, "memory_save", text="Refunds go to the original card."),
        "The walrus ledger balances now.",
    ]
    model = clients.run(client, "How do invoices round?", steps)

    name = re.search(r"You are ([\w-]+), with the role member", model.requests[0])[1]
    assert "the auditors insist" in model.requests[0] and "Save discoveries as they happen" in model.requests[0]
    assert "Lawyers must see" not in model.requests[0] and "Lawyers must see" in model.requests[1]
    assert model.requests[-1].count(f"You are {name}, with") == 1
    # The hooks and the bridge found the same name for a session that was given none.
    assert rev.memory_search(query="refunds original card", kinds=["note"])["hits"][0]["author"] == name
    eventually(lambda: (name, "The walrus ledger balances now.") in conversation(rev, "walrus ledger"))
    assert sorted(conversation(rev, "invoices round walrus ledger auditors lawyers role")) == [
        (name, "The walrus ledger balances now."),
        ("user", "How do invoices round?"),
    ]
    eventually(lambda: found(checkout_api(shop), "issue_refund") == ["src/refund.py"])
    eventually(lambda: status_of(shop, name) == "offline")
    (tokens,) = [each["tokens"] for each in shop.owner.team_status()["agents"] if each["name"] == name]
    assert (tokens["input"], tokens["output"]) == (100 * len(model.requests), 10 * len(model.requests))
    assert ("cost_usd" in tokens) == (client == "claude")


@pytest.mark.parametrize(("first", "second"), [("claude", "codex"), ("codex", "gemini"), ("gemini", "claude")])
def test_a_second_sessions_first_request_holds_the_first_ones_unfinished_work(shop, clients, first, second):
    shop.commit({"run_tests.sh": "echo FAILED test_async; exit 3\n"})
    shop.git("switch", "-qc", "refunds")
    tool, argument = SHELLS[first]
    steps = [
        read_then_write(first, shop.root)[1],
        Use(tool, {argument: "sh run_tests.sh"}),
        "I wrote the function.\n\nRemaining: wire it in, test_async is still failing.",
    ]
    clients.run(first, "Add refunds to the shop.", steps)
    eventually(
        lambda: [each for each in shop.owner.recap_list()["recaps"] if each["remaining"] and not each["running"]]
    )

    request = clients.run(second, "Hello").requests[0]

    assert request.count("Where the last session on this branch stopped") == 1
    assert (
        "  Goal: Add refunds to the shop.\n"
        "  Changed: src/refund.py\n"
        "  Last test: `sh run_tests.sh` failed (exit 3)\n"
        "  Said to remain: wire it in, test_async is still failing\n"
    ) in request


def test_an_unattended_gemini_is_briefed_and_keeps_its_prompts_when_it_resumes(shop, clients):
    unattended = {"TEAMGRAPH_AGENT": "dev", "TEAMGRAPH_UNATTENDED": "1"}
    first = clients.run("gemini", "Count the pelicans.", **unattended)
    resumed = clients.run("gemini", "Go on.", flags=["--resume", "latest"], **unattended)
    assert "You are dev, with the role" in first.requests[0] and "Count the pelicans." in resumed.requests[0]


def test_a_compacted_conversation_reaches_another_agent(shop, clients):
    said = "The nightly export stalls because the pelican queue is never drained."
    clients.run("claude", "Why does the nightly export stall?", [said], TEAMGRAPH_AGENT="dev")
    clients.run("claude", "/compact", ["<summary>We talked.</summary>"], flags=["--continue"], TEAMGRAPH_AGENT="dev")
    eventually(lambda: conversation(shop.owner, "pelican queue"))

    model = clients.run("codex", "What makes the nightly export stall?", TEAMGRAPH_AGENT="rev")
    assert re.search(rf"(by dev.*\n.*|  dev: ){said}", model.requests[0])
    assert not [text for _, text in conversation(shop.owner, "We talked summary") if "We talked" in text]


def test_mail_that_comes_during_a_failing_command_is_mentioned_right_after_it(shop, clients):
    def fail_while_mail_comes(_):
        shop.agent("rev").message_send(to="dev", text="The schema has changed.", notice=True)
        return Use("Bash", {"command": "exit 3"})

    model = clients.run("claude", "Run the tests.", [fail_while_mail_comes], TEAMGRAPH_AGENT="dev")
    assert "The schema has changed." in model.requests[1]


def test_a_forbidden_command_is_denied_and_a_scripts_work_is_raised_once_at_the_stop(shop, clients):
    shop.commit({"generate.sh": "echo 'print(TAX)' >> src/cart.py\n"})
    steps = [Use("Bash", {"command": command}) for command in ("touch ran && pip --version", "sh generate.sh")]

    with checked_rules(shop):
        model = clients.run("claude", "Generate the cart.", [*steps, "It is generated.", "I will leave it so."])

    assert "uv add" in model.requests[1] and not (shop.root / "ran").exists()
    assert ["src/cart.py:6" in request for request in model.requests] == [False, False, False, True]


def answer_the_request(client):
    def answer(request):
        id = int(re.findall(r"request (\d+) from", request)[-1])
        return teamgraph_tool(client, "message_send", reply_to=id, text="It is ten percent.")

    return answer


def test_a_codex_agents_request_wakes_an_idle_claude_code_agent_which_answers(shop, clients):
    claude = clients.open("claude", [answer_the_request("claude")], TEAMGRAPH_AGENT="dev")
    eventually(lambda: status_of(shop, "dev") == "idle")
    assert claude.requests == []

    ask = teamgraph_tool("codex", "message_send", to="dev", text="What is the tax rate?")
    codex = clients.run(
        "codex", "Ask dev.", [ask, teamgraph_tool("codex", "message_wait", timeout_s=50)], TEAMGRAPH_AGENT="rev"
    )
    assert claude.saw("What is the tax rate?"), clients.screen("claude")
    assert codex.saw("It is ten percent.")
    eventually(lambda: status_of(shop, "dev") == "idle")


def test_a_request_wakes_an_idle_codex_agent(shop, clients):
    codex = clients.open("codex", ["Ready.", answer_the_request("codex")], prompt="Stand by.", TEAMGRAPH_AGENT="dev")
    assert codex.await_request("Stand by."), clients.screen("codex")
    eventually(lambda: conversation(shop.owner, "Ready") and status_of(shop, "dev") == "idle")

    rev = shop.agent("rev")
    rev.message_send(to="dev", text="What is the tax rate?")
    assert [each["text"] for each in rev.message_wait(timeout_s=50)["messages"]] == ["It is ten percent."]
