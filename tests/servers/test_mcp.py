"""`cmem mcp`, through the SDK's own client."""

import json
import os
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from cmem.servers.mcp import build_server
from tests.support import chat

pytestmark = pytest.mark.anyio

COMMAND = [sys.executable, "-m", "cmem", "mcp", "--user", "ada"]


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def both(memory):
    memory.add(chat("I live in York.", "I work at Acme."), user="ada")
    memory.add(chat("I live in Leeds."), user="bob")
    memory.extract()
    return memory


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def complaint(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


def values(memory, user):
    return sorted(fact.value for fact in memory.facts(user))


async def test_every_tool_works_over_stdio(both):
    async with Client(StdioServerParameters(command=COMMAND[0], args=COMMAND[1:], env=dict(os.environ))) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert set(tools) == {"recall", "remember", "profile", "feedback", "forget"}
        assert [name for name, tool in tools.items() if tool.annotations.destructive_hint] == ["forget"]
        assert not any("user" in tool.input_schema["properties"] for tool in tools.values())

        items = (await call(client, "recall", query="Where do I live?"))["items"]
        (item,) = [item for item in items if item["citations"][0]["quote"].startswith("I live in York")]
        await call(client, "feedback", id=item["id"], verdict="wrong")
        fact = await call(client, "remember", text="我对花生过敏")
        assert "花生" in json.dumps(await call(client, "profile"), ensure_ascii=False)
        offer = await call(client, "forget", fact=fact["id"])
        await call(client, "forget", fact=fact["id"], confirmation=offer["confirmation"])
    assert values(both, "ada") == ["Acme"]


async def test_forgetting_needs_one_target_and_the_code_given_for_it(both):
    async with Client(build_server(both, "ada")) as client:
        assert "exactly one" in await complaint(client, "forget")
        assert "exactly one" in await complaint(client, "forget", session="")
        assert "exactly one" in await complaint(client, "forget", session="s1", everything=True)
        assert "Nothing was erased" in await complaint(client, "forget", everything=True, confirmation="yes")
        code = (await call(client, "forget", session="s1"))["confirmation"]
        assert "Nothing was erased" in await complaint(client, "forget", everything=True, confirmation=code)
        assert values(both, "ada") == ["Acme", "York"]
        await call(client, "forget", session="s1", confirmation=code)
        assert "Nothing was erased" in await complaint(client, "forget", session="s1", confirmation=code)
    assert (values(both, "ada"), values(both, "bob")) == (["Acme"], ["Leeds"])


async def test_no_tool_reaches_another_user(both):
    (theirs,), before = both.facts("bob"), list(both.export_lines("bob"))[1:]
    async with Client(build_server(both, "ada")) as client:
        assert "Leeds" not in (await call(client, "recall", query="Where do I live?", user="bob"))["context"]
        assert "has no" in await complaint(client, "feedback", id=theirs.id, verdict="wrong")
        assert "has no" in await complaint(client, "forget", fact=theirs.id)
        code = (await call(client, "forget", everything=True, user="bob"))["confirmation"]
        await call(client, "forget", everything=True, user="bob", confirmation=code)
    assert values(both, "ada") == []
    assert list(both.export_lines("bob"))[1:] == before


def test_standard_output_carries_only_the_protocol(both):
    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    requests = [
        {"id": 1, "method": "initialize", "params": client},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "recall", "arguments": {"query": "Where do I live?"}}},
        {"id": 3, "method": "tools/call", "params": {"name": "recall", "arguments": {"query": ""}}},
    ]
    with subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as server:
        for request in requests:
            print(json.dumps({"jsonrpc": "2.0", **request}), file=server.stdin, flush=True)
            if "id" in request:
                assert json.loads(server.stdout.readline())["id"] == request["id"]
        assert server.communicate(timeout=120)[0] == ""
    assert server.returncode == 0
