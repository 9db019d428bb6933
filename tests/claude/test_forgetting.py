"""Erasure reaches what the model wrote, and what it has yet to write."""

import json
from datetime import timedelta

import pytest

from benchmarks.crashes import bytes_under
from cmem.claude import batches
from cmem.records import Reply
from tests.claude.script import current, finding, finds, pending, records
from tests.support import chat

LOG = chat("The Zanzibar project has a budget of 5000.", "Make it 3000 instead.", "I keep bees.")
BUDGET = {"kind": "project", "entity": "Zanzibar", "attribute": "budget", "exclusive": True}
MODEL = finds(
    finding("The Zanzibar project has a budget of 5000", value="5000", **BUDGET),
    finding("Make it 3000", "Zanzibar budget: 3000", value="3000", **BUDGET),
    finding("I keep bees"),
)


def test_an_entity_goes_from_the_models_facts_its_replies_and_later_requests(memory, claude, tmp_path):
    claude.respond = MODEL
    memory.add(LOG)
    memory.extract(extractor="claude")
    assert current(memory) == ["Zanzibar budget: 3000", "I keep bees"]
    assert sum("Zanzibar" in reply.body for reply in records(memory, Reply)) == 2

    memory.forget("default", entity="Zanzibar")
    asked = len(claude.requests)

    assert b"Zanzibar" not in bytes_under(tmp_path)
    assert memory.extract(extractor="claude").usage.requests == 0
    memory.add(LOG)
    memory.extract(extractor="claude", again=True)
    assert current(memory) == ["I keep bees"]
    assert len(claude.requests) == asked + 1
    assert "Zanzibar" not in json.dumps(claude.requests[asked:])
    assert memory.doctor().problems == []


def test_a_batch_that_was_shown_a_fact_cannot_bring_it_back(memory, claude, tmp_path, monkeypatch):
    def give_up(seconds):
        raise KeyboardInterrupt

    claude.respond = MODEL
    memory.add(LOG[:1])
    memory.extract(extractor="claude")
    memory.add(LOG)
    claude.batches_end = False
    monkeypatch.setattr(batches, "sleep", give_up)
    with pytest.raises(KeyboardInterrupt):
        memory.extract(extractor="claude", batch=True)

    memory.forget("default", entity="Zanzibar")
    claude.batches_end, claude.respond = True, finds(finding("I keep bees"))

    assert pending(memory) == {"s2", "s3"}
    memory.extract(extractor="claude", batch=True)
    assert (current(memory), pending(memory)) == (["I keep bees"], set())
    assert b"Zanzibar" not in bytes_under(tmp_path)


def test_what_is_forgotten_while_a_batch_is_gathered_is_not_sent(memory, claude, monkeypatch):
    send = batches.Batching.send

    def forget_first(asker):
        monkeypatch.setattr(batches.Batching, "send", send)
        memory.forget("default", entity="Zanzibar")
        return send(asker)

    claude.respond = MODEL
    memory.add(LOG[:1])
    memory.extract(extractor="claude")
    memory.add([LOG[0], LOG[2]])
    monkeypatch.setattr(batches.Batching, "send", forget_first)
    memory.extract(extractor="claude", batch=True)
    assert (current(memory), pending(memory)) == (["I keep bees"], set())
    assert "Zanzibar" not in json.dumps(claude.requests[1:])


def test_a_message_dropped_for_its_age_does_not_live_on_in_a_cached_reply(memory, claude):
    claude.respond = finds(finding("Quixborough is rainy", "It rains 400 days a year"), finding("I keep bees"))
    memory.add(chat("Is it true that Quixborough is rainy?", "I keep bees.", apart=timedelta(days=30)))
    assert memory.extract(extractor="claude").rejected == 1

    memory.compact(retain_days=7)

    assert [reply.session for reply in records(memory, Reply)] == ["s2"]
