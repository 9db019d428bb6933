"""What both databases must do alike for several threads and processes."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager

import pytest

from cmem.errors import StoreBusyError, StoreError
from cmem.records import Message
from cmem.store import open_store, waiting
from tests.support import chat, stored

HOLDER = """
from cmem.store import open_store
from tests.support import chat, stored
store = open_store(None)
with store.claim(["u1"]), store.write() as transaction:
    transaction.insert(stored(chat("never committed")))
    print("holding", flush=True)
    input()
"""


@contextmanager
def held_by_another_process(root):
    """It has a claim and a half-done write, and is killed at the end."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER], cwd=root, **pipes) as holder:
        try:
            assert holder.stdout.readline() == b"holding\n"
            yield
        finally:
            holder.kill()


def count(store):
    with store.read() as transaction:
        return transaction.count(Message, "u1")


def put(store, messages):
    with store.write() as transaction:
        return transaction.insert(messages)[Message]


def test_a_stamp_changes_with_that_users_records_and_no_others(store, other):
    messages = stored(chat("one"))
    stamps, bystander = [other.stamp("u1")], other.stamp("u2")
    put(store, messages)
    stamps.append(other.stamp("u1"))
    put(store, messages)
    assert other.stamp("u1") == stamps[-1]
    with store.write() as transaction:
        transaction.delete(Message, "u1")
    assert len({*stamps, other.stamp("u1")}) == 3
    assert other.stamp("u2") == bystander


def test_writers_racing_over_the_same_records_store_each_once(store, other):
    messages = stored(chat(*map(str, range(16))))
    with ThreadPoolExecutor(6) as threads:
        added = threads.map(lambda at: put((store, other)[at % 2], messages[at : at + 5]), range(12))
    assert sum(added) == count(store) == 16


def test_a_read_does_not_see_a_write_made_meanwhile(store, other):
    with ThreadPoolExecutor() as threads, store.read() as transaction:
        assert transaction.count(Message, "u1") == 0
        wait([threads.submit(put, other, stored(chat("one")))], timeout=0.3)
        assert transaction.count(Message, "u1") == 0
    assert count(store) == 1


def test_a_read_cannot_write(store):
    with pytest.raises(StoreError, match=r"(?i)read.only"), store.read() as transaction:
        transaction.insert(stored(chat("one")))
    assert count(store) == 0


@pytest.mark.parametrize("rival", ["store", "other"])
def test_a_claim_keeps_out_only_those_who_want_the_same_user(store, rival, request):
    rival = request.getfixturevalue(rival)

    def count_under_claim(*users):
        with rival.claim(users):
            return count(rival)

    with ThreadPoolExecutor() as threads, store.claim(["u1", "u3"]):
        kept_out = threads.submit(count_under_claim, "u1")
        assert threads.submit(count_under_claim, "u2").result(timeout=60) == 0
        assert not wait([kept_out], timeout=0.2).done
        put(store, stored(chat("one")))
    assert kept_out.result() == 1


def test_a_long_wait_for_a_claim_is_explained_once(store, other, monkeypatch, caplog):
    def claim():
        with other.claim(["u1", "u2"]):
            pass

    monkeypatch.setattr(waiting, "_QUIET_SECONDS", 0)
    claim()
    assert not caplog.records
    with ThreadPoolExecutor() as threads, store.claim(["u1", "u2"]):
        kept_out = threads.submit(claim)
        assert any(wait([kept_out], timeout=0.05).not_done and caplog.records for _ in range(1000))
    assert ["Waiting for other work" in message for message in caplog.messages] == [True]


def test_a_busy_store_says_so_and_a_killed_holder_leaves_nothing_behind(store, db, pytestconfig):
    with (
        closing(open_store(db, wait_seconds=0.1)) as impatient,
        held_by_another_process(pytestconfig.rootpath),
        pytest.raises(StoreBusyError, match="wait_seconds"),
    ):
        put(impatient, stored(chat("one")))
    with store.claim(["u1"]):
        assert put(store, stored(chat("two"))) == count(store) == 1
