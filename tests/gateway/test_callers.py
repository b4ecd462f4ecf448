"""The gateway remembers who a token stands for, and that never delays a change of access."""

import asyncio

import pytest

from teamgraph_core.errors import Forbidden, Unauthenticated
from teamgraph_runtime.directory import token_hash
from tests.support.waiting import eventually


def await_remembered(deployment, agent):
    async def is_answered_without_a_lookup():
        async with deployment.bus() as bus:
            lookups = await bus.connection.subscribe("$JS.API.STREAM.MSG.GET.KV_TG_TOKENS")
            await bus.connection.flush()
            await asyncio.to_thread(agent.whoami)
            await bus.connection.flush()
            seen = [await lookups.next_msg() for _ in range(lookups.pending_msgs)]
            return not any(token_hash(agent.token).encode() in lookup.data for lookup in seen)

    eventually(lambda: asyncio.run(is_answered_without_a_lookup()))


def test_a_remembered_token_is_refused_straight_after_its_revocation(deployment, project):
    minted = project.owner.token_create(agent="dev")
    dev = project.as_token(minted["token"])
    await_remembered(deployment, dev)
    project.owner.token_revoke(id=minted["id"])
    with pytest.raises(Unauthenticated):
        dev.whoami()


def test_a_remembered_token_is_bound_by_a_new_policy_at_once(deployment):
    project = deployment.project('[roles.coder]\ntoolsets = ["memory"]')
    dev = project.agent("dev", "coder")
    dev.memory_search(query="invoices")
    await_remembered(deployment, dev)
    project.apply("[roles.coder]\ntoolsets = []")
    with pytest.raises(Forbidden):
        dev.memory_search(query="invoices")
