import multiprocessing
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from benchmarks.crashes import conversation
from cmem import Memory, Settings
from cmem.errors import StoreBusyError
from cmem.store import open_store
from tests.support import chat, cited, run_cmem, write_jsonl

PLAIN = Settings(vectors=False)


@pytest.fixture
def memory(tmp_path, monkeypatch):
    (tmp_path / "settings.toml").write_text("vectors = false")
    monkeypatch.setenv("CMEM_SETTINGS", str(tmp_path / "settings.toml"))
    with Memory(settings=PLAIN) as opened:
        yield opened


def at_once(*commands):
    with ThreadPoolExecutor(len(commands)) as pool:
        return list(pool.map(lambda command: run_cmem(*command), commands))


def records(memory):
    return list(memory.export_lines())[1:]


@contextmanager
def busy(*transactions, seconds=0.05):
    """A thread for each kind of transaction, which begins the next the instant that it has ended the last."""
    stop, begun = threading.Event(), threading.Event()

    def work(transaction):
        while not stop.is_set():
            with transaction():
                begun.set()
                time.sleep(seconds)

    with ThreadPoolExecutor(len(transactions)) as pool:
        workers = [pool.submit(work, transaction) for transaction in transactions]
        try:
            assert begun.wait(60)
            yield
        finally:
            stop.set()
    for worker in workers:
        worker.result()


def test_eight_commands_at_once_all_succeed_and_every_write_survives_once(memory, tmp_path):
    memory.add(conversation(60, seed=0))
    one, two = (write_jsonl(tmp_path / f"{seed}.jsonl", conversation(300, seed)) for seed in (1, 2))

    at_once(
        *(["ingest", log] for log in (one, one, two)),
        ["extract"],
        ["recall", "budget", "--user", "ann"],
        ["compact"],
        ["export"],
        ["stats"],
    )

    assert memory.stats().messages == 660
    memory.extract()
    assert memory.doctor().problems == []


def test_two_extractions_at_once_end_as_one_does(memory, tmp_path):
    with Memory(tmp_path / "alone.duckdb", settings=PLAIN) as alone:
        for each in (memory, alone):
            each.add(conversation(300, seed=0))
        alone.extract()
        at_once(["extract"], ["extract"])
        assert records(memory) == records(alone)


def test_an_open_memory_locks_nobody_out_and_sees_what_they_write(memory, tmp_path):
    memory.add(chat("I keep bees in Leeds."), user="u1")
    assert cited(memory.recall("bees in Leeds", "u1")) == ["m1"]

    run_cmem("forget", "--user", "u1", "--yes")
    assert cited(memory.recall("bees in Leeds", "u1")) == []

    run_cmem("ingest", write_jsonl(tmp_path / "log.jsonl", chat("Hello", "I keep goats in York.")), "--user", "u1")
    assert cited(memory.recall("goats in York", "u1")) == ["m2"]


def test_a_recall_is_answered_in_the_middle_of_an_extraction(memory):
    def recall_meanwhile(done, total):
        answers.append(run_cmem("recall", "bees in Leeds", "--user", "u1").stdout)

    answers = []
    memory.add(chat("I keep bees in Leeds."), user="u1")
    memory.extract(progress=recall_meanwhile)
    assert "Leeds" in answers[0]


def test_one_memory_serves_many_threads(memory):
    def talk(number):
        user = f"u{number % 2}"
        memory.add([{"session": f"s{number}", "role": "user", "content": f"I keep {number} hives."}], user=user)
        memory.extract(user)
        return memory.recall("keep hives", user).items

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(talk, range(16)))
    assert memory.stats().messages == 16
    assert memory.doctor().problems == []


@pytest.mark.parametrize("others", [["write"], ["write"] * 3, ["read"] * 4, ["read", "read", "write"]], ids="+".join)
def test_neither_readers_nor_writers_starve(memory, others):
    with (
        busy(*(getattr(memory._store, kind) for kind in others)),
        Memory(settings=Settings(vectors=False, wait_seconds=20)) as patient,
    ):
        patient.add(chat("I keep bees in Leeds."), user="u1")
        assert cited(patient.recall("bees in Leeds", "u1")) == ["m1"]


def test_a_writer_behind_a_long_read_lets_recalls_by(memory):
    memory.add(chat("I keep bees in Leeds."), user="u1")
    with ThreadPoolExecutor(2) as pool, memory._store.read():
        writer = pool.submit(memory.add, chat("Hello"), user="u2")
        time.sleep(0.2)
        assert cited(pool.submit(memory.recall, "bees in Leeds", "u1").result(60)) == ["m1"]
        assert not writer.done()
    assert writer.result().kept == 1


def test_a_wait_that_runs_out_says_what_holds_the_store(memory):
    hasty = open_store(None, wait_seconds=0.05)
    with (
        memory._store.write(),
        pytest.raises(StoreBusyError, match=f"a write by .*process {os.getpid()}"),
        hasty.read(),
    ):
        pass
    with memory._store.read(), pytest.raises(StoreBusyError, match="a long read"), hasty.write():
        pass


def test_a_sql_shell_is_waited_for_and_named(memory):
    script = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    command = [sys.executable, "-c", script, memory.location]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        shell.stdout.readline()
        with pytest.raises(StoreBusyError, match="another program"):
            open_store(None, wait_seconds=0.05)
        threading.Timer(0.2, shell.stdin.close).start()
        assert memory.add(chat("Hello")).kept == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_forked_child_uses_the_store_and_keeps_none_of_its_parents_locks(memory):
    def child():
        with memory._store.claim(["u1"]):
            memory.add(chat("Hello again"), user="u1")

    memory.add(chat("Hello"), user="u1")
    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    with memory._store.claim(["u1"]):
        process.start()
    process.join(60)
    assert (process.exitcode, memory.stats().messages) == (0, 2)


def test_a_failed_write_leaves_no_trace_in_the_next(memory):
    memory.add(chat("Hello"))
    with pytest.raises(KeyError), memory._store.write() as transaction:
        transaction.connection.execute("DELETE FROM messages")
        raise KeyError
    memory.add(chat("Goodbye"))
    assert memory.stats().messages == 2
