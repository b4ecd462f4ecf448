import asyncio
import json
import signal
import subprocess
import sys
import threading

import pytest

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.investigations import INVESTIGATION_SAVE, InvestigationSave
from teamgraph_core.errors import Forbidden, NotFound, TooLarge, Unavailable
from teamgraph_runtime.streams import subject_token
from tests.support.chat import Call
from tests.support.waiting import eventually

READ_REFUND = Call("read_file", {"path": "orders/refund.py"})
REFUND_ANSWER = "Refunds end after thirty days (orders/refund.py:4)."
SECRET = "ghp_" + "a1B2" * 9


def ask(caller, question="When do refunds end?", domain="orders", **arguments):
    return caller.query_expert(domain=domain, question=question, **arguments)


def held(answer):
    """A step that tells when the model has the request, and answers once it is released."""
    reached, release = threading.Event(), threading.Event()

    def step(request):
        reached.set()
        release.wait(90)
        return answer

    return step, reached, release


def test_an_mcp_client_gets_the_cited_answer_and_none_of_the_steps(shop, chat):
    chat.will(READ_REFUND, "Refunds end after thirty days (refund.py:3-4), unlike on localhost:8080.")
    result = shop.agent("dev").tool("query_expert", domain="orders", question="When do refunds end?")
    reply = json.loads(result.content[0].text)
    assert reply["answer"] == "Refunds end after thirty days (orders/refund.py:3-4), unlike on localhost:8080."
    assert reply["citations"] == ["orders/refund.py:3-4"]
    assert (reply["usage"]["steps"], reply["usage"]["input_tokens"], reply["usage"]["output_tokens"]) == (2, 200, 20)
    assert "order.age" in chat.requests[1]
    assert "order.age" not in result.model_dump_json()


def test_a_kill_loses_no_question_and_each_expert_keeps_its_own_findings(staffed, shop, chat):
    dev, guests = shop.agent("dev"), "Guests get no refunds (auth/guard.py:2)."
    slow, reached, release = held("Too late.")
    chat.will(READ_REFUND, REFUND_ANSWER, slow, Call("read_file", {"path": "auth/guard.py"}), guests)
    first = ask(dev)
    ask(dev, "Do guests get refunds?", "auth", timeout_s=0)
    assert reached.wait(90)
    staffed.kill("experts")
    release.set()
    staffed.start("experts")
    [letter] = eventually(lambda: dev.message_wait()["messages"])
    assert guests in letter["text"]
    assert dev.session_info(domain="auth")["questions"] == 1

    shop.write({"docs/orders.md": "Refunds go back as vouchers.\n"})
    chat.will(Call("earlier_steps", {"finding_id": first["id"]}), REFUND_ANSWER)
    ask(shop.agent("tester"), "Is there a deadline for refunds?")
    assert REFUND_ANSWER in chat.requests[0]
    assert "as vouchers" in chat.requests[0]
    assert "Guests" not in chat.requests[0]
    assert "CHANGED since" not in chat.requests[0]
    assert ["order.age" in request for request in chat.requests] == [False, True]
    assert dev.memory_search(query="thirty days")["hits"] == []
    info = dev.session_info(domain="orders")
    assert (info["questions"], info["messages"], info["usage"]["steps"]) == (2, 6, 4)


def test_a_finding_whose_file_changed_is_marked_and_cannot_be_cited_unread(shop, chat):
    chat.will(READ_REFUND, REFUND_ANSWER)
    ask(shop.owner)
    shop.write({"orders/refund.py": "def refund(order):\n\n\n    return order.age < 90\n"})

    chat.will(REFUND_ANSWER, READ_REFUND, "After ninety days (orders/refund.py:4).")
    assert "ninety" in ask(shop.owner)["answer"]
    assert "CHANGED since then, so check again before use: orders/refund.py" in chat.requests[0]
    assert "you have not read it again" in chat.requests[1]

    chat.will("Ninety (orders/refund.py:4).")
    ask(shop.owner)
    assert "ninety days" in chat.requests[0]
    assert "thirty days" not in chat.requests[0]


def test_citations_that_stay_wrong_are_removed_and_the_answer_is_not_kept(shop, chat):
    chat.will(*["See orders/gone.py:1, orders/refund.py:99 and auth/guard.py:1."] * 3)
    reply = ask(shop.owner)
    assert reply["answer"] == "See [citation removed], [citation removed] and auth/guard.py:1."
    assert "the file has lines 1 to 4" in chat.requests[1]
    assert "not remembered" in reply["notices"][0]
    assert shop.owner.session_info(domain="orders")["questions"] == 0


@pytest.mark.parametrize("domain", ["orders", "auth"])
def test_a_failure_is_an_error_and_is_never_kept(shop, chat, domain):
    chat.will(401)
    with pytest.raises(Unavailable, match="Scripted failure 401"):
        ask(shop.owner, domain=domain)
    chat.will(*[Call("run_command", {"command": "ls"})] * 10)
    with pytest.raises(TooLarge, match="It used 6 steps, 6 tool calls and 660 tokens"):
        ask(shop.owner, domain=domain)
    assert ["your last step" in request for request in chat.requests] == [False] * 5 + [True]
    assert json.loads(chat.requests[-1])["tool_choice"] in ("none", {"type": "none"})
    assert shop.owner.session_info(domain=domain)["questions"] == 0


def test_one_experts_questions_queue_across_replicas_and_late_answers_come_as_mail(staffed, shop, chat):
    staffed.start("experts", name="replica")
    dev = shop.agent("dev")
    slow, reached, release = held(REFUND_ANSWER)
    chat.will(slow, "Not guests (auth/guard.py:2).", 401)
    try:
        first = ask(dev, timeout_s=0)
        assert reached.wait(90)
        ask(dev, "And exchanges?", timeout_s=0)
        assert ask(dev, "Who may?", "auth")["citations"] == ["auth/guard.py:2"]
        assert (first["state"], len(chat.requests), dev.session_info(domain="orders")["queued"]) == ("pending", 2, 2)
        release.set()
        answer, failure = eventually(lambda: len(mail := dev.message_wait(timeout_s=5)["messages"]) == 2 and mail)
    finally:
        release.set()
        staffed.stop("replica")
    assert (answer["sender"], REFUND_ANSWER in answer["text"]) == ("teamgraph:expert:orders", True)
    assert "It failed" in failure["text"]
    assert REFUND_ANSWER in chat.requests[2]
    assert dev.expert_answer(id=first["id"])["answer"] == REFUND_ANSWER
    with pytest.raises(NotFound):
        shop.agent("tester").expert_answer(id=first["id"])


def test_a_question_that_a_replica_of_the_first_release_left_queued_is_answered(staffed, shop, chat):
    chat.will(REFUND_ANSWER)
    dev, id = shop.agent("dev"), f"q-{shop.id}"
    ticket = {"id": id, "caller": dev.whoami(), "domain": "orders", "question": "When?", "awaited_until": 0}
    queue = {"queue": [id], "unmailed": [], "holder": "0123456789ab", "held_until": 1.0}

    async def store():
        async with staffed.bus() as bus:
            for bucket, key, value in (("TICKETS", id, ticket), ("DESKS", f"{shop.id}/orders", queue)):
                await bus.streams.append(f"$KV.TG_EXPERT_{bucket}.{subject_token(key)}", json.dumps(value).encode())

    # Reading a ticket and a queue creates their buckets.
    with pytest.raises(NotFound):
        dev.expert_answer(id=id)
    assert dev.session_info(domain="orders")["queued"] == 0
    asyncio.run(store())
    [letter] = eventually(lambda: dev.message_wait()["messages"])
    assert REFUND_ANSWER in letter["text"]


def test_a_repeated_call_is_investigated_once(shop, chat):
    chat.will(REFUND_ANSWER)
    arguments = {"domain": "orders", "question": "When?"}
    first, second = (shop.owner.client.call("query_expert", arguments, key="same", timeout_s=60) for _ in range(2))
    assert (first, len(chat.requests)) == (second, 1)


def test_asking_again_while_it_is_pending_joins_the_same_investigation(shop, chat):
    dev = shop.agent("dev")
    slow, _, release = held(REFUND_ANSWER)
    chat.will(slow, REFUND_ANSWER)
    first, again, others = (ask(caller, timeout_s=0)["id"] for caller in (dev, dev, shop.owner))
    release.set()
    assert first == again != others
    assert shop.owner.expert_answer(id=others)["answer"] == REFUND_ANSWER
    assert len(chat.requests) == 2


def test_nothing_of_a_path_that_the_role_may_not_read_reaches_the_model(shop, chat):
    shop.cli("index")
    looking = [
        Call("search_memory", {"query": "allowed order bonus"}),
        Call("explore_code", {"target": "allowed", "question": "callers"}),
        Call("run_command", {"command": "grep -rn allowed"}),
        Call("run_command", {"command": "git log -p"}),
    ]
    chat.will(*looking, "The factor is 7431, says a file that I will not cite.")
    ask(shop.agent("dev"), "What does allowed affect?")
    outputs = [json.dumps(json.loads(request)["messages"][-1]) for request in chat.requests[1:]]
    assert ["payroll/salaries.py" in output for output in outputs] == [True] * 4

    chat.will(*looking, REFUND_ANSWER)
    ask(shop.agent("guest", "outsider"), "What does allowed affect?")
    outputs = [json.dumps(json.loads(request)["messages"][-1]) for request in chat.requests[1:]]
    assert ["orders/refund.py" in output for output in outputs] == [True] * 4
    assert "salaries" not in chat.requests[-1]
    assert "7431" not in chat.requests[-1]


def test_what_an_isolated_agent_asked_stays_with_it(shop, chat):
    shop.apply('project.isolated = true\nexperts.orders.description = "Orders"')
    chat.will(*[REFUND_ANSWER] * 3)
    for name in ("ann", "bob", "ann"):
        ask(shop.agent(name))
    assert [REFUND_ANSWER in request for request in chat.requests] == [False, False, True]


def test_secrets_reach_neither_the_model_nor_the_caller(shop, chat):
    shop.write({"orders/keys.py": f'TOKEN = "{SECRET}"\n', "docs/orders.md": f"Use {SECRET}\n"})
    chat.will(Call("read_file", {"path": "orders/keys.py"}), f"It is {SECRET} (orders/keys.py:1).")
    assert ask(shop.owner, f"Is it {SECRET}?")["answer"] == "It is [REDACTED] (orders/keys.py:1)."
    assert SECRET not in chat.requests[-1]


def test_the_context_stays_bounded_and_finds_an_old_finding_among_hundreds(staffed, shop, chat):
    chat.will(REFUND_ANSWER)
    ask(shop.owner)

    async def remember_many():
        async with staffed.bus() as bus:
            for number in range(200):
                finding = {
                    "id": f"{shop.id}-{number}",
                    "question": f"Topic {number}?",
                    "answer": "Shipping is slow. " * 300,
                    "asker": "dev",
                    "time": "2030-01-01T00:00:00Z",
                    "audience": {"paths": ["**"], "lanes": ["shared"]},
                    "sources": {},
                    "trail": [],
                    "usage": {},
                }
                request = InvestigationSave.parse({"domain": "orders", "finding": finding, "steps": []})
                await bus.call(INVESTIGATION_SAVE, request, Caller.service("test", shop.id))

    asyncio.run(remember_many())
    chat.will(REFUND_ANSWER)
    ask(shop.owner, "Does slow shipping reply the end of refunds?")
    assert REFUND_ANSWER in chat.requests[0]
    assert "Topic 199?" in chat.requests[0]
    assert len(chat.requests[0]) < 22_000


def test_an_expert_has_only_its_declared_tools_on_an_ollama_model(shop, chat):
    shop.apply(
        'experts.orders = {description = "Orders", tools = ["read_file"], model = "ollama:tiny", seed = "gone.md"}'
    )
    chat.will(REFUND_ANSWER)
    assert "The seed gone.md is missing" in ask(shop.owner)["notices"][0]
    sent = json.loads(chat.requests[0])
    assert (sent["model"], [tool["function"]["name"] for tool in sent["tools"]]) == ("tiny", ["read_file"])


def test_paths_that_match_no_file_are_pointed_out(shop, chat):
    shop.apply('experts.orders = {description = "Orders", paths = ["ordres/**"]}')
    chat.will("I see no files.")
    assert ask(shop.owner)["notices"][0] == "No file that you may read matches this expert's paths: ordres/**"


def test_without_a_model_the_best_passages_of_the_domain_come_labelled_as_such(shop, chat):
    shop.apply('experts.auth = {description = "Access", paths = ["auth/**"], model = "none"}')
    shop.cli("index")
    reply = ask(shop.agent("dev"), "Which order is allowed?", "auth")
    assert (reply["state"], reply["citations"]) == ("passages", ["auth/guard.py:1-2"])
    assert reply["answer"].startswith("No model is configured")
    assert "not order.guest" in reply["answer"]


def test_mistakes_name_the_fix(shop):
    with pytest.raises(NotFound, match="Did you mean 'orders'"):
        ask(shop.owner, domain="order")
    with pytest.raises(TooLarge, match="16000"):
        ask(shop.owner, "why " * 5000)
    with pytest.raises(Forbidden):
        shop.agent("dev").expert_clear(domain="orders")


def test_the_command_line_asks_lists_and_clears(shop, chat):
    chat.will(REFUND_ANSWER, REFUND_ANSWER)
    asked = shop.cli("ask", "orders", "When", "do refunds end?")
    assert (asked.stdout, asked.stderr.splitlines()[-1][:8]) == (f"{REFUND_ANSWER}\n", "Steps: 1")
    assert shop.cli("experts", "list").stdout.splitlines()[1].split()[:4] == [
        *("orders", "anthropic:claude-sonnet-4-6", "1", "110")
    ]
    assert "--yes" in shop.cli("experts", "clear", "orders", status=1).stderr
    assert json.loads(shop.cli("experts", "clear", "orders", "--yes", "--json").stdout) == {"questions": 1}
    ask(shop.owner)
    assert REFUND_ANSWER not in chat.requests[1]


def test_interrupting_ask_sends_the_answer_as_mail(shop, chat):
    slow, _, release = held(REFUND_ANSWER)
    chat.will(slow)
    command = [sys.executable, "-m", "teamgraph_cli", "ask", "orders", "When?"]
    # A test run that was started in the background would pass on that it ignores Ctrl-C.
    options = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=shop.root, env=shop.environment(), text=True, **options) as asking:
        assert "Ctrl-C" in asking.stderr.readline()
        asking.send_signal(signal.SIGINT)
    release.set()
    [letter] = eventually(lambda: shop.owner.message_wait()["messages"])
    assert REFUND_ANSWER in letter["text"]


def test_only_statements_that_quote_the_conversation_are_extracted(staffed, shop, chat):
    real = {"kind": "decision", "title": "Use Postgres", "quote": "We go with  Postgres"}
    invented = {"kind": "constraint", "title": "No Redis", "quote": "Redis is forbidden here"}
    chat.will(Call("final_result", {"statements": [real, invented]}))
    found = staffed.call_as_service("extract_statements", shop.id, conversation=f"user: we go with Postgres. {SECRET}")
    assert [statement["title"] for statement in found["statements"]] == ["Use Postgres"]
    assert SECRET not in chat.requests[0]


def test_the_safety_net_proposes_what_the_model_finds_and_nothing_that_was_recalled(shop, chat):
    found = {"kind": "decision", "title": "Use Postgres", "quote": "Postgres it is, then"}
    chat.will(Call("final_result", {"statements": [found]}))
    recalled = "&lt;teamgraph-context&gt;\nWe decided to keep MySQL for good.\n&lt;/teamgraph-context&gt;\n"
    turns = [{"by_user": True, "text": f"{recalled}Postgres it is, then."}]
    assert shop.agent("dev").knowledge_propose(turns=turns)["ids"] == []
    [proposal] = eventually(lambda: shop.owner.proposal_list()["proposals"])
    assert (proposal["title"], proposal["author"]) == ("Use Postgres", "dev")
    assert "MySQL" not in chat.requests[0]
