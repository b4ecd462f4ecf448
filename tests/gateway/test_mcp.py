import asyncio
import json

import pytest

from teamgraph_contracts.catalog import operations


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_both_generations_of_the_protocol_get_complete_results(project, mode):
    async def call():
        async with project.agent("dev").mcp(mode=mode) as client:
            return await client.call_tool("team_status", {"wait_for_previous": True})

    result = asyncio.run(call())
    assert json.loads(result.content[0].text) == result.structured_content
    assert result.structured_content["you"] == "dev"


def test_a_role_sees_and_may_call_only_its_toolsets(deployment):
    clerk = deployment.project('[roles.clerk]\ntoolsets = ["messages"]').agent("clerk")
    assert {tool.name for tool in clerk.tools()} == {"message_send", "message_wait", "message_status", "team_status"}
    refused = clerk.tool("memory_search", query="anything")
    assert refused.is_error
    assert "lacks the toolset 'memory'" in refused.content[0].text


def test_the_widest_role_stays_within_the_tool_budget(deployment):
    tools = deployment.project("[roles.lead]\norchestrator = true").agent("lead").tools()
    assert {tool.name for tool in tools} == {name for name, operation in operations().items() if operation.is_tool}
    listed = json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools], separators=(",", ":"))
    assert len(tools) <= 35, "Make the new tool an action of an existing one, or declare it with tool=False."
    assert len(listed) <= 18_000
    assert "$ref" not in listed


def test_a_wrong_tool_or_argument_is_an_error_that_names_the_fix(project):
    dev = project.agent("dev")
    for result, fix in (
        (dev.tool("message_snd"), "Did you mean 'message_send'"),
        (dev.tool("team_status", status="bussy"), "'idle', 'busy'"),
    ):
        assert result.is_error
        assert fix in result.content[0].text
