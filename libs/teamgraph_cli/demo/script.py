"""The story. Every request, refusal, test result and commit in it is real."""

import asyncio
import sys
from typing import Any, NamedTuple

from teamgraph_cli.demo import shop
from teamgraph_cli.demo.actor import Actor
from teamgraph_cli.demo.stage import Stage
from teamgraph_cli.installation import TEAMGRAPH

_PROPOSAL, _SPEC = "handoff/neo/proposal.md", "handoff/neo/spec.md"


class Cast(NamedTuple):
    neo: Actor
    dev: Actor
    doc: Actor
    rev: Actor
    val: Actor
    admin: Actor


async def perform(stage: Stage, cast: Cast) -> None:
    for scene in (_make_a_gate, _propose, _debate, _specify, _implement, _review, _test_and_document, _commit, _recall):
        await scene(stage, cast)


async def _step(stage: Stage, number: int, name: str, *actors: Actor) -> str:
    """Nobody acts before the workflow's request has come. Returns the first one."""
    requests = await asyncio.gather(*(actor.receive(f"step {number} of 10: {name}") for actor in actors))
    stage.heading(f"Step {number} of 10: {name}")
    return requests[0]


async def _make_a_gate(stage: Stage, cast: Cast) -> None:
    stage.heading("Before the change: feedback that keeps coming back")
    for complaint in shop.COMPLAINTS:
        source = {"source": "Accounting (scripted)", "role": "client", "products": [shop.PRODUCT]}
        await cast.admin.call("knowledge_ingest", feedback=complaint, rules=[shop.RULE], **source)
        cast.admin.say(f'records "{complaint}"')
    cast.admin.say("Said three times, the rule is now a gate in CI.")


async def _propose(stage: Stage, cast: Cast) -> None:
    neo, dev, doc = cast.neo, cast.dev, cast.doc
    await neo.call("workflow", action="start", title="Percentage discounts")
    await _step(stage, 1, "proposal", neo)
    neo.write(_PROPOSAL, shop.PROPOSAL)
    await neo.complete("proposal", "The spring sale needs a percentage off the total.", file=_PROPOSAL)

    await _step(stage, 2, "validation", doc, dev)
    dev.say("tries to skip ahead to the implementation:")
    await dev.be_refused("workflow", action="complete", id=1, step="implementation")
    await asyncio.gather(
        doc.complete("validation", "It fits what the docs say of prices.", outcome="approved"),
        dev.complete("validation", "It fits the code. How do we round half a cent?", outcome="approved"),
    )

    await _step(stage, 3, "feedback", neo)
    await neo.complete("feedback", "The proposal stands. Rounding goes to a debate.")


async def _debate(stage: Stage, cast: Cast) -> None:
    neo, dev, rev = cast.neo, cast.dev, cast.rev

    async def argue(actor: Actor, deed: str, action: str, text: str, **arguments: Any) -> None:
        await actor.call("debate", id=1, action=action, text=text, **arguments)
        actor.say(f"{deed}: {text}")

    question = "How is a discount rounded?"
    stage.heading(f"Debate: {question}")
    await neo.call("debate", action="open", text=question, participants=["dev", "rev"], rounds=1)
    await asyncio.gather(dev.receive(question), rev.receive(question))
    await argue(dev, "proposes", "propose", "Use Python's round().")
    await argue(rev, "proposes", "propose", "Always round down, in the customer's favour.")
    await argue(dev, "disagrees", "critique", "Our invoices round half up.", target="rev", agree=False)
    await argue(rev, "disagrees", "critique", "round() takes 52.5 to 52, but 53.5 to 54.", target="dev", agree=False)
    critique = (await dev.call("debate", id=1))["debates"][0]["arguments"][-1]
    await argue(dev, "is convinced, and revises", "revise", "Round half up, in integers.", cites=critique["id"])
    await rev.call("debate", id=1, action="pass")
    await neo.receive("Decide with")
    await argue(neo, "decides", "verdict", "Round half up in integers, as the invoices do.", target="dev")


async def _specify(stage: Stage, cast: Cast) -> None:
    neo, dev = cast.neo, cast.dev
    stage.heading("Step 4 of 10: spec")
    neo.write(_SPEC, shop.SPEC)
    await neo.call("task_add", title="Write discounted() and its test", assignee="dev", priority="high")
    await neo.call("task_add", title="Show the discount on the receipt", depends_on=[1])
    await neo.call("task_add", title="Run the gate on every pull request", skill="admin", priority="low")
    neo.say("puts three tasks on the board.")
    await neo.complete("spec", "Add discounted() to the cart, rounding as decided.", file=_SPEC)
    await cast.admin.receive("Run the gate")
    task = await cast.admin.call("task_claim")
    cast.admin.say(f"is idle and has the skill, so it is woken for task {task['id']}: {task['title']}.")

    await _step(stage, 5, "feasibility", dev)
    await dev.complete("feasibility", "It can be built as written.", outcome="approved")


async def _implement(stage: Stage, cast: Cast) -> None:
    dev = cast.dev
    request = await _step(stage, 6, "implementation", dev)
    dev.say("is woken by this request:")
    stage.quote(request)
    await dev.call("task_claim", id=1)
    await dev.call("file_reserve", paths=["src/**", shop.TESTS], reason="discounts")
    dev.say("claims task 1 and reserves src/**.")
    cast.val.say(f"would like {shop.CODE} too:")
    await cast.val.be_refused("file_reserve", paths=[shop.CODE])
    dev.write(shop.CODE, shop.CODE_WITH_FLOAT)
    dev.write(shop.TESTS, shop.NEW_TESTS)
    await dev.complete("implementation", "Added discounted(), in a hurry.")
    cast.neo.say("tries to commit it unreviewed:")
    stage.quote(cast.neo.commit("Add discounts", succeeds=False), is_refusal=True)


async def _review(stage: Stage, cast: Cast) -> None:
    dev, rev = cast.dev, cast.rev
    await _step(stage, 7, "review", rev)
    stage.say("CI", "runs `teamgraph gate` on the change:")
    stage.quote(stage.gate(passes=False), is_refusal=True)
    if stage.sandbox:
        rev.say("tries to mend the code itself:")
        stage.quote(rev.write(shop.CODE, shop.CODE_IN_INTEGERS, succeeds=False), is_refusal=True)
    await rev.complete("review", "It uses float() and round(), against the gate and the decision.", outcome="rejected")

    await _step(stage, 6, "implementation", dev)
    dev.write(shop.CODE, shop.CODE_IN_INTEGERS)
    await dev.call("file_reserve", release=True)
    await dev.call("task_update", id=1, status="done")
    await dev.complete("implementation", "Integers only now.")

    await _step(stage, 7, "review", rev)
    stage.say("CI", "runs the gate again:")
    stage.quote(stage.gate(passes=True))
    await rev.complete(
        "review", "It follows the spec. This approval holds for exactly these files.", outcome="approved"
    )


async def _test_and_document(stage: Stage, cast: Cast) -> None:
    val, doc = cast.val, cast.doc
    await _step(stage, 8, "tests", val)
    val.say("runs the tests:")
    stage.quote(val.run(sys.executable, "-m", "unittest", shop.TESTS))
    await val.complete("tests", "GO.", outcome="approved")

    await _step(stage, 9, "docs", doc)
    doc.write(shop.GUIDE, shop.NEW_GUIDE)
    await doc.complete("docs", f"Described discounts in {shop.GUIDE}.")
    await doc.call("channel", text="The price guide now covers discounts.")


async def _commit(stage: Stage, cast: Cast) -> None:
    neo = cast.neo
    await _step(stage, 10, "commit", neo)
    neo.say("commits, and this time it is let through:")
    stage.quote(neo.commit("Add percentage discounts"))
    await neo.complete("commit", "Carts take a percentage discount, rounded half up in integers.")
    stage.quote(stage.run([*TEAMGRAPH, "run"]))
    stage.run([*TEAMGRAPH, "index"])


async def _recall(stage: Stage, cast: Cast) -> None:
    stage.heading("Afterwards: what the team remembers")
    question = "how are discounts rounded?"
    cast.val.say(f'was in no debate, and searches for "{question}":')
    found = await cast.val.call("memory_search", query=question, kinds=["decision"], limit=1)
    stage.quote(found["hits"][0]["text"])
