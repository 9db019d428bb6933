"""Extraction on a real cluster of processes, bound to loopback."""

import json
import logging
import os
import signal
import socket
import sys
from contextlib import suppress
from importlib import import_module

import pytest

from cmem import Memory, Settings
from cmem.errors import CmemError
from cmem.extract import pipeline
from cmem.extract.cluster import ClusterError, connected
from cmem.extract.derive import Derived
from cmem.holdings import load_holdings
from cmem.records import Fact
from tests.support import chat, run_cmem

distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")

USERS = ["ada", "bo", "chen"]
HISTORY = [
    ["I live in Leeds and keep bees.", "Lovely.", "We decided to buy 3 new hives."],
    "我住在北京，网关项目预算五千。",
    "I've moved to York.",
    "网关项目预算改成三千吧",
]


def local_cluster(workers):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # Its health check would otherwise take port 8787.
        silence_logs=logging.CRITICAL,
    )


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as started:
        yield started


def filled(path, **settings):
    memory = Memory(path, settings=Settings(**settings))
    for user in USERS:
        memory.add(chat(*HISTORY), user=user)
    return memory


def contents(memory):
    with memory._store.read() as transaction:
        return [holdings.tables for holdings in load_holdings(transaction, USERS)]


def test_the_command_gives_the_same_records_as_a_local_run(cluster, tmp_path):
    here, there = filled(tmp_path / "here.duckdb"), filled(tmp_path / "there.duckdb")
    report = here.extract()
    done = run_cmem("extract", "--db", there.location, "--cluster", cluster.scheduler_address, "--json")
    assert json.loads(done.stdout)["facts"] == report.facts > 0
    assert contents(there) == contents(here)
    assert "cmem" in cluster.scheduler.task_prefixes


def test_a_worker_killed_in_a_job_changes_nothing(cluster, tmp_path, monkeypatch):
    here, there = (filled(tmp_path / f"{name}.duckdb", vectors=False) for name in ("here", "there"))
    here.extract()
    killed = tmp_path / "killed"

    def derive_or_die(tools, job):
        with suppress(FileExistsError):
            killed.touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)
        return import_module("cmem.extract.derive").derive(tools, job)

    monkeypatch.setattr(pipeline, "derive", derive_or_die)
    monkeypatch.setattr(pipeline, "_MESSAGES_A_JOB", 3)
    assert there.extract(cluster=cluster.scheduler_address).failures == []
    assert killed.exists()
    assert contents(there) == contents(here)


def test_a_job_that_fails_stays_pending_and_the_others_are_kept(cluster, tmp_path, monkeypatch):
    memory = filled(tmp_path / "memory.duckdb", vectors=False)

    def derive_but_for_bo(tools, job):
        if job[0].messages[0].user == "bo":
            raise MemoryError("too large")
        return import_module("cmem.extract.derive").derive(tools, job)

    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "derive", derive_but_for_bo)
        patch.setattr(pipeline, "_MESSAGES_A_JOB", 3)
        (failure,) = memory.extract(cluster=cluster.scheduler_address).failures
    assert "MemoryError: too large" in failure
    assert [Fact in tables for tables in contents(memory)] == [True, False, True]
    assert memory.extract().users == 1


def test_few_jobs_are_in_flight_at_once(cluster):
    loaded = []
    jobs = (loaded.append(number) or [] for number in range(20))
    with connected(cluster.scheduler_address, 60) as runner:
        ahead = [len(loaded) - done for done, _ in enumerate(runner(lambda job: Derived(), jobs))]
    assert (len(ahead), max(ahead) <= 4) == (20, True)


def test_a_cluster_without_workers_is_given_up(tmp_path):
    memory = filled(tmp_path / "memory.duckdb", vectors=False, wait_seconds=0.1)
    with local_cluster(0) as empty:
        (failure,) = memory.extract(cluster=empty.scheduler_address).failures
    assert "no worker" in failure
    assert memory.extract().users == len(USERS)


def test_losing_the_scheduler_is_a_failure_and_no_crash():
    with local_cluster(0) as doomed, connected(doomed.scheduler_address, 1) as runner:

        def jobs():
            yield []
            doomed.close()
            yield []

        *_, last = runner(lambda job: Derived(), jobs())
    assert "was lost" in last.failures[0]


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:{port}", "nonsense://127.0.0.1:{port}", "127.0.0.1:port"])
def test_an_address_that_does_not_answer_is_a_clear_error(tmp_path, address):
    memory = filled(tmp_path / "memory.duckdb", vectors=False, wait_seconds=1)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        with pytest.raises(ClusterError, match="No Dask scheduler answers"):
            memory.extract(cluster=address.format(port=unanswered.getsockname()[1]))


def test_without_dask_the_error_names_the_extra(cluster, memory, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(CmemError, match=r"\[cluster\]"):
        memory.extract(cluster=cluster.scheduler_address)
