import pytest

from cmem.claude import batches
from cmem.errors import InputError
from cmem.records import Message, Reply
from tests.claude.script import current, finding, finds, pending, records
from tests.fake_claude import Answer, Failure
from tests.support import chat

ANIMALS = ["I keep bees", "I keep goats", "I keep hens"]


@pytest.fixture(autouse=True)
def animals(memory, claude):
    memory.add(chat(*ANIMALS))
    claude.respond = finds(*map(finding, ANIMALS))


@pytest.fixture
def interrupted(memory, claude, monkeypatch):
    """A batch was sent, and Ctrl-C was pressed during the wait."""

    def interrupt(seconds):
        raise KeyboardInterrupt

    claude.batches_end = False
    with monkeypatch.context() as patch:
        patch.setattr(batches, "sleep", interrupt)
        with pytest.raises(KeyboardInterrupt):
            memory.extract(extractor="claude", batch=True)


def test_a_batch_gives_the_same_facts_at_half_the_price(memory, claude):
    memory.add(chat(*ANIMALS), user="twin")
    usage = memory.extract(extractor="claude", batch=True).usage
    assert (len(claude.batches), usage.requests, usage.cached) == (1, 6, 0)
    assert current(memory) == current(memory, "twin") == ANIMALS
    assert usage.cost == pytest.approx((usage.input_tokens * 0.05 + usage.output_tokens * 0.25) / 1e6)


@pytest.mark.parametrize("batch", [True, False])
def test_an_interrupted_batch_is_taken_up_and_not_sent_again(memory, claude, interrupted, batch):
    (failure,) = memory.extract(extractor="claude").failures
    assert "has not ended" in failure
    claude.batches_end = True
    report = memory.extract(extractor="claude", batch=batch)
    assert (report.failures, report.usage.requests, len(claude.requests)) == ([], 3, 3)
    assert (current(memory), pending(memory)) == (ANIMALS, set())


def test_others_can_work_on_the_user_during_the_wait(memory, open_memory, claude, monkeypatch):
    def meanwhile(seconds):
        assert open_memory().extract().messages == 3
        claude.batches_end = True

    claude.batches_end = False
    monkeypatch.setattr(batches, "sleep", meanwhile)
    assert memory.extract(extractor="claude", batch=True).messages == 3


def test_a_reply_about_a_user_forgotten_during_the_wait_is_dropped(memory, claude, monkeypatch):
    def meanwhile(seconds):
        with memory._store.write() as transaction:
            for kind in (Message, Reply):
                transaction.delete(kind, "default")
        claude.batches_end = True

    claude.batches_end = False
    monkeypatch.setattr(batches, "sleep", meanwhile)
    memory.extract(extractor="claude", batch=True)
    assert (records(memory, Reply), current(memory)) == ([], [])


def test_failed_requests_stay_pending_and_are_not_repeated_within_the_run(memory, claude):
    claude.queue(Failure(529, "Overloaded"), Answer("{", stop_reason="max_tokens"))
    failures = memory.extract(extractor="claude", batch=True).failures
    assert (len(failures), len(claude.requests), pending(memory)) == (2, 3, {"s1", "s2"})
    assert memory.extract(extractor="claude", batch=True).usage.requests == 2
    assert current(memory) == ANIMALS


def test_a_batch_that_the_server_no_longer_has_is_reported_and_then_sent_afresh(memory, claude, interrupted):
    claude.batches.clear()
    claude.batches_end = True
    assert "no longer on the server" in memory.extract(extractor="claude", batch=True).failures[0]
    assert memory.extract(extractor="claude", batch=True).failures == []
    assert current(memory) == ANIMALS


def test_batches_go_in_rounds_that_fit_under_the_cap(open_memory, claude):
    (failure,) = open_memory(max_cost=0.0005).extract(extractor="claude", batch=True).failures
    assert ("spending cap" in failure, claude.requests) == (True, [])
    report = open_memory(max_cost=0.002).extract(extractor="claude", batch=True)
    assert (len(claude.batches), report.failures) == (3, [])
    assert report.usage.cost <= 0.002


def test_the_local_extractor_has_no_batches(memory):
    with pytest.raises(InputError, match="claude or the hybrid"):
        memory.extract(batch=True)
