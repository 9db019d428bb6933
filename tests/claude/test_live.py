"""Against the real API, capped at five cents. It shows that our requests are accepted, and measures no accuracy."""

import os

import pytest

from cmem import Memory, Settings
from cmem.records import Summary
from cmem.settings import ClaudeSettings
from tests.claude.script import current, records
from tests.support import chat

KEY = os.environ.get("CMEM_LIVE_API_KEY")


@pytest.mark.skipif(not KEY, reason="set CMEM_LIVE_API_KEY to call the real API, which costs money")
def test_the_real_model_accepts_our_requests(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    with Memory(settings=Settings(vectors=False, claude=ClaudeSettings(max_cost=0.05))) as memory:
        memory.add(chat("I live in Leeds and keep bees.", "决定把网关部署在 3 台机器上，不用 K8s。"))
        report = memory.extract(extractor="claude", model_summaries=True)
        assert report.failures == []
        assert 0 < report.usage.cost <= 0.05
        assert any("Leeds" in text for text in current(memory))
        assert "claude" in {summary.extractor for summary in records(memory, Summary)}
