"""A quick, seeded part of benchmarks/crashes.py, and the same checks after Ctrl-C and a full disk."""

import random
import signal
from functools import partial

import pytest

from benchmarks import crashes

resource = pytest.importorskip("resource")


@pytest.fixture(scope="module")
def scenarios(tmp_path_factory):
    made = crashes.scenarios(tmp_path_factory.mktemp("crashes"), messages=150, vectors=False)
    return {scenario.name: scenario for scenario in made}


@pytest.mark.parametrize(
    "name", ["ingest", "extract", "compact with retention", "import", "forget a user", "migration"]
)
def test_after_kill_9_a_rerun_ends_as_an_unbroken_run(scenarios, name):
    assert scenarios[name].kill(random.Random(name), signal.SIGKILL) == []


@pytest.mark.parametrize("name", ["ingest", "forget a user"])
def test_after_ctrl_c_too(scenarios, name):
    assert scenarios[name].kill(random.Random(name), signal.SIGINT) == []


@pytest.mark.parametrize("name", ["ingest", "extract", "forget a user"])
def test_a_full_disk_gets_a_message_and_loses_nothing(scenarios, name):
    scenario, room = scenarios[name], 40_000
    store = scenario.fresh_store()

    process = scenario.launch(store, preexec_fn=partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room)))
    errors = process.communicate()[1]

    assert process.returncode in (2, 3)
    assert "disk is full" in errors
    assert scenario.faults(store, errors) == []


def test_the_check_notices_a_loss(scenarios):
    store = scenarios["ingest"].fresh_store()
    with crashes.Memory(store, settings=crashes.Settings(vectors=False)) as memory:
        memory.forget("bo")
    faults = scenarios["ingest"].faults(store, "")
    assert faults[0] == "stored messages were lost"
    assert "records lost" in faults[1]
