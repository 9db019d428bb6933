import os
import random
import sqlite3
import subprocess
import sys
from contextlib import closing

import duckdb
import pytest

from benchmarks.crashes import conversation
from cmem import Memory, Settings
from cmem.errors import StoreError, StoreMissingError
from cmem.store.locks import Locks
from tests.support import chat, cited, run_cmem, write_jsonl

PLAIN = Settings(vectors=False)
posix = pytest.mark.skipif(os.name != "posix", reason="needs file modes and pipes")


def sqlite_file(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE notes (text)")


def duckdb_file(path):
    with duckdb.connect(path) as connection:
        connection.execute("CREATE TABLE notes (text TEXT)")


@pytest.mark.parametrize("make", [sqlite_file, duckdb_file, lambda path: write_jsonl(path, chat("Hello"))])
def test_a_foreign_file_is_refused_untouched(tmp_path, make):
    make(path := tmp_path / "theirs")
    before = path.read_bytes()
    with pytest.raises(StoreError, match="not a cmem store"):
        Memory(path)
    assert path.read_bytes() == before


@posix
def test_a_special_file_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(StoreError, match="not a cmem store"):
        Memory(tmp_path / "pipe")
    assert (tmp_path / "pipe").is_fifo()


def test_a_damaged_store_gets_a_message_or_reads_as_it_was(tmp_path):
    with Memory(tmp_path / "sound.duckdb", settings=PLAIN) as memory:
        memory.add(conversation(600, seed=0))
        memory._store.scrub()
        records = list(memory.export_lines())
    sound, draw, refused = (tmp_path / "sound.duckdb").read_bytes(), random.Random(0), 0
    for number in range(20):
        at, path = draw.randrange(len(sound)), tmp_path / f"{number}.duckdb"
        path.write_bytes(damaged := sound[:at] + (draw.randbytes(64) + sound[at + 64 :] if number % 2 else b""))
        try:
            assert list(Memory(path, settings=PLAIN).export_lines()) == records
        except StoreError as error:
            assert "it is damaged" in str(error)
            refused += 1
        assert path.read_bytes() == damaged
    assert refused >= 10


def test_the_command_explains_a_damaged_store(memory, tmp_path):
    os.truncate(tmp_path / "memory.duckdb", 5000)
    assert "it is damaged" in run_cmem("doctor", status=2).stderr


def test_a_store_deleted_while_open_is_not_made_again_by_halves(memory, tmp_path):
    (tmp_path / "memory.duckdb").unlink()
    with pytest.raises(StoreMissingError):
        memory.add(chat("Hello"))
    assert not (tmp_path / "memory.duckdb").exists()


@posix
def test_every_file_is_its_owners_alone(tmp_path, request):
    def shared():
        return [path for path in (folder, *folder.rglob("*")) if path.stat().st_mode & 0o077]

    previous = os.umask(0)
    request.addfinalizer(lambda: os.umask(previous))
    folder = tmp_path / "made"
    with Memory(folder / "memory.duckdb", settings=PLAIN) as memory:
        memory.add(conversation(60, seed=0))
        memory.extract()
        memory.export(folder / "export.jsonl")
        memory.forget("ann")
        with memory._store.write():
            assert (folder / "memory.duckdb.wal").exists()
            assert shared() == []
    assert shared() == []


@posix
def test_a_store_in_a_read_only_folder_can_be_read(tmp_path, monkeypatch, request):
    with Memory(tmp_path / "memory.duckdb", settings=PLAIN) as memory:
        memory.add(chat("I keep bees in Leeds."))
    (backup := tmp_path / "backup").mkdir()
    store = (tmp_path / "memory.duckdb").rename(backup / "memory.duckdb")
    backup.chmod(0o500)
    request.addfinalizer(lambda: backup.chmod(0o700))
    if os.geteuid() == 0:  # No mode stops root.
        monkeypatch.setattr(Locks, "usable", False)

    assert cited(Memory(store, settings=PLAIN).recall("bees in Leeds")) == ["m1"]
    assert list(backup.iterdir()) == [store]


OFFLINE = """
import sys
used = []
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        used.append(event)
        raise OSError("no network")
sys.addaudithook(refuse)

from cmem import Memory
with Memory() as memory:
    memory.ingest(sys.argv[1])
    assert not memory.extract().failures
    assert memory.recall("Where do I live?").items and memory.recall("我对什么过敏？").items
    memory.compact(), memory.stats(), memory.doctor(repair=True), memory.export(sys.argv[2])
    memory.forget("default", entity="Leeds")
    Memory(sys.argv[3]).import_(sys.argv[2])
assert not used, used
assert not {"huggingface_hub", "anthropic"} & set(sys.modules)
"""


def test_once_the_models_are_on_disk_nothing_uses_the_network(memory, tmp_path):
    for model in memory._encoders.models:
        memory._encoders.load(model)
    log = write_jsonl(tmp_path / "log.jsonl", chat("I live in Leeds.", "我对花生过敏。"))
    command = [sys.executable, "-c", OFFLINE, log, tmp_path / "export.jsonl", tmp_path / "second.duckdb"]
    done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "ANTHROPIC_API_KEY": "set"})
    assert done.returncode == 0, done.stderr
