"""`cmem chat`, and the example application."""

import json
import subprocess
import sys

import pytest

from tests.fake_claude import Answer, Failure, FakeClaude
from tests.support import chat, run_cmem


@pytest.fixture
def claude(monkeypatch):
    with FakeClaude() as fake:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", fake.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "test")
        yield fake


def test_a_conversation_is_streamed_explained_and_remembered(claude, memory):
    memory.add(chat("My sister Ada keeps bees in Leeds."), user="u1")
    memory.extract()
    claude.queue("She keeps bees [1].\x1b[2J", "Noted.")
    done = run_cmem(
        "chat", "--user", "u1", "--explain", input="What does Ada keep?\n\nI live in York.\n/quit\nunsent\n"
    )
    assert done.stdout == "She keeps bees [1].\ufffd[2J\nNoted.\n"
    assert "keeps bees in Leeds" in done.stderr
    assert "[1] scored" in done.stderr
    first, second = claude.requests
    assert first["stream"]
    assert "keeps bees in Leeds" in first["messages"][0]["content"]
    assert second["messages"][0] == {"role": "user", "content": "What does Ada keep?"}
    assert "York" in [fact.value for fact in memory.facts("u1")]
    assert memory.summaries("u1")[-1].messages == 4


def test_a_failed_reply_is_not_recorded_and_the_chat_goes_on(claude):
    claude.queue(
        Failure(400), Answer("This one breaks off", breaks=True), Answer("Cut", stop_reason="max_tokens"), "OK"
    )
    done = run_cmem("chat", "--json", input="one\ntwo\nthree\nfour\n", status=3)
    assert [json.loads(line)["reply"] for line in done.stdout.splitlines()] == ["Cut", "OK"]
    assert done.stderr.count("Not recorded") == 2
    assert "cut short: max_tokens" in done.stderr
    assert [turn["content"] for turn in claude.requests[-1]["messages"][:-1]] == ["three", "Cut"]


def test_the_example_application_remembers(claude, memory, pytestconfig):
    example = pytestconfig.rootpath / "examples/chat_app.py"
    claude.queue("Noted.")
    done = subprocess.run(
        [sys.executable, example], input="I live in York.\n", capture_output=True, text=True, check=True
    )
    assert done.stdout == "Noted.\n"
    assert [fact.value for fact in memory.facts("demo")] == ["York"]
