"""The demo's script. Every request, refusal, test result and commit in it is real."""

import asyncio
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, NamedTuple

from teamgraph_cli.demo import shop
from teamgraph_cli.demo.agent import ScriptedAgent, connect
from teamgraph_cli.demo.environment import Demo
from teamgraph_cli.installation import TEAMGRAPH
from teamgraph_contracts.operations.board import TASK_ADD, TASK_CLAIM, TASK_UPDATE, TaskAdd, TaskClaim, TaskUpdate
from teamgraph_contracts.operations.channels import CHANNEL, ChannelCall
from teamgraph_contracts.operations.debates import DEBATE, DebateCall
from teamgraph_contracts.operations.knowledge import KNOWLEDGE_INGEST, Ingest
from teamgraph_contracts.operations.reservations import FILE_RESERVE, FileReserve
from teamgraph_contracts.operations.search import MEMORY_SEARCH, MemorySearch
from teamgraph_contracts.operations.workflow import WORKFLOW, WorkflowCall

_PROPOSAL, _SPEC = "handoff/neo/proposal.md", "handoff/neo/spec.md"


class Agents(NamedTuple):
    neo: ScriptedAgent
    dev: ScriptedAgent
    doc: ScriptedAgent
    rev: ScriptedAgent
    val: ScriptedAgent
    admin: ScriptedAgent


async def run_script(demo: Demo) -> None:
    parts = (_make_a_gate, _propose, _debate, _specify, _implement, _review, _test_and_document, _land, _recall)
    async with AsyncExitStack() as clients:
        agents = Agents(*[await clients.enter_async_context(connect(demo, name)) for name in Agents._fields])
        for part in parts:
            await part(demo, agents)


async def _step(demo: Demo, number: int, name: str, *agents: ScriptedAgent) -> str:
    """Wait until each agent has the workflow's request, and return the first agent's."""
    requests = await asyncio.gather(*(agent.receive(f"step {number} of 10: {name}") for agent in agents))
    demo.heading(f"Step {number} of 10: {name}")
    return requests[0]


async def _make_a_gate(demo: Demo, agents: Agents) -> None:
    demo.heading("Before the change: feedback that keeps coming back")
    for complaint in shop.COMPLAINTS:
        feedback = Ingest(
            source="Accounting (scripted)",
            role="client",
            feedback=complaint,
            products=[shop.PRODUCT],
            rules=[shop.RULE],
        )
        await agents.admin.call(KNOWLEDGE_INGEST, feedback)
        agents.admin.say(f'records "{complaint}"')
    agents.admin.say("Said three times, the rule is now a gate in CI.")


async def _propose(demo: Demo, agents: Agents) -> None:
    neo, dev, doc = agents.neo, agents.dev, agents.doc
    await neo.call(WORKFLOW, WorkflowCall(action="start", title="Percentage discounts"))
    await _step(demo, 1, "proposal", neo)
    (run,) = (await neo.call(WORKFLOW, WorkflowCall(id=1))).runs
    neo.say(f"starts a run. It has a worktree of its own, on the branch {run.branch}.")
    for agent in agents:
        agent.folder = Path(run.worktree or demo.root)
    neo.write(_PROPOSAL, shop.PROPOSAL)
    await neo.complete("proposal", "The spring sale needs a percentage off the total.", file=_PROPOSAL)

    await _step(demo, 2, "validation", doc, dev)
    dev.say("tries to skip ahead to the implementation:")
    await dev.expect_refusal(WORKFLOW, WorkflowCall(action="complete", id=1, step="implementation"))
    await asyncio.gather(
        doc.complete("validation", "It fits what the docs say of prices.", outcome="approved"),
        dev.complete("validation", "It fits the code. How do we round half a cent?", outcome="approved"),
    )

    neo.say("has no feedback to work in, so step 3 is skipped. Rounding goes to a debate.")


async def _debate(demo: Demo, agents: Agents) -> None:
    neo, dev, rev = agents.neo, agents.dev, agents.rev

    async def argue(agent: ScriptedAgent, verb: str, action: str, text: str, **arguments: Any) -> None:
        await agent.call(DEBATE, DebateCall(id=1, action=action, text=text, **arguments))
        agent.say(f"{verb}: {text}")

    question = "How is a discount rounded?"
    demo.heading(f"Debate: {question}")
    await neo.call(DEBATE, DebateCall(action="open", text=question, participants=["dev", "rev"], rounds=1))
    await asyncio.gather(dev.receive(question), rev.receive(question))
    await argue(dev, "proposes", "propose", "Use Python's round().")
    await argue(rev, "proposes", "propose", "Always round down, in the customer's favour.")
    await argue(dev, "disagrees", "critique", "Our invoices round half up.", target="rev", agree=False)
    await argue(rev, "disagrees", "critique", "round() takes 52.5 to 52, but 53.5 to 54.", target="dev", agree=False)
    (debate,) = (await dev.call(DEBATE, DebateCall(id=1))).debates
    *_, critique = debate.arguments or []
    await argue(dev, "is convinced, and revises", "revise", "Round half up, in integers.", cites=critique.id)
    await rev.call(DEBATE, DebateCall(id=1, action="pass"))
    await neo.receive("Decide with")
    await argue(neo, "decides", "verdict", "Round half up in integers, as the invoices do.", target="dev")


async def _specify(demo: Demo, agents: Agents) -> None:
    neo, dev = agents.neo, agents.dev
    demo.heading("Step 4 of 10: spec")
    neo.write(_SPEC, shop.SPEC)
    await neo.call(TASK_ADD, TaskAdd(title="Write discounted() and its test", assignee="dev", priority="high"))
    await neo.call(TASK_ADD, TaskAdd(title="Show the discount on the receipt", depends_on=[1]))
    await neo.call(TASK_ADD, TaskAdd(title="Run the gate on every pull request", skill="admin", priority="low"))
    neo.say("puts three tasks on the board.")
    await neo.complete("spec", "Add discounted() to the cart, rounding as decided.", file=_SPEC)
    await agents.admin.receive("Run the gate")
    task = await agents.admin.call(TASK_CLAIM, TaskClaim())
    agents.admin.say(f"is idle and has the skill, so it is woken for task {task.id}: {task.title}.")

    await _step(demo, 5, "feasibility", dev)
    await dev.complete("feasibility", "It can be built as written.", outcome="approved")


async def _implement(demo: Demo, agents: Agents) -> None:
    dev = agents.dev
    request = await _step(demo, 6, "implementation", dev)
    dev.say("is woken by this request:")
    demo.quote(request)
    await dev.call(TASK_CLAIM, TaskClaim(id=1))
    await dev.call(FILE_RESERVE, FileReserve(paths=["src/**", shop.TESTS], reason="discounts"))
    dev.say("claims task 1 and reserves src/**.")
    agents.val.say(f"would like {shop.CODE} too:")
    await agents.val.expect_refusal(FILE_RESERVE, FileReserve(paths=[shop.CODE]))
    dev.write(shop.CODE, shop.CODE_WITH_FLOAT)
    dev.write(shop.TESTS, shop.NEW_TESTS)

    demo.heading("The developer has run nothing, and says otherwise. Teamgraph runs the tests itself")
    await dev.claim_in_vain("implementation", "Added discounted(). All 142 tests passed.")
    dev.write(shop.CODE, shop.CODE_WITH_ROUNDED_FLOAT)
    await dev.claim_in_vain("implementation", "Half a cent rounds up. It is still a float, but nobody will mind.")
    dev.write(shop.CODE, shop.CODE_IN_INTEGERS)
    await dev.call(FILE_RESERVE, FileReserve(release=True))
    await dev.call(TASK_UPDATE, TaskUpdate(id=1, status="done"))
    await dev.complete("implementation", "Added discounted(), in integers.")
    agents.neo.say("tries to commit it unreviewed:")
    demo.quote(agents.neo.commit_in_vain("Add discounts"), is_refusal=True)


async def _review(demo: Demo, agents: Agents) -> None:
    rev = agents.rev
    await _step(demo, 7, "review", rev)
    if demo.sandbox:
        rev.say("tries to change the code itself:")
        demo.quote(rev.write(shop.CODE, shop.CODE_WITH_FLOAT, succeeds=False), is_refusal=True)
    await rev.complete(
        "review", "It follows the spec. This approval holds for exactly these files.", outcome="approved"
    )


async def _test_and_document(demo: Demo, agents: Agents) -> None:
    val, doc = agents.val, agents.doc
    request = await _step(demo, 8, "tests", val)
    val.say("is given evidence, and no claim:")
    demo.quote(request)
    await val.complete("tests", "GO.", outcome="approved")

    await _step(demo, 9, "docs", doc)
    doc.write(shop.GUIDE, shop.NEW_GUIDE)
    await doc.complete("docs", f"Described discounts in {shop.GUIDE}.")
    await doc.call(CHANNEL, ChannelCall(text="The price guide now covers discounts."))


async def _land(demo: Demo, agents: Agents) -> None:
    await _step(demo, 10, "commit", agents.neo)
    await agents.neo.complete("commit", "Carts take a percentage discount, rounded half up in integers.")
    demo.heading("Landing: the tests and the gate once more, on top of main")
    demo.say("you", "run `teamgraph run land 1`:")
    demo.quote(demo.run([*TEAMGRAPH, "run", "land", "1"]).partition("\n")[0])
    demo.run([*TEAMGRAPH, "index"])


async def _recall(demo: Demo, agents: Agents) -> None:
    demo.heading("Afterwards: what the team remembers")
    question = "how are discounts rounded?"
    agents.val.say(f'was in no debate, and searches for "{question}":')
    found = await agents.val.call(MEMORY_SEARCH, MemorySearch(query=question, kinds=["decision"], limit=1))
    demo.quote(found.hits[0].text)
