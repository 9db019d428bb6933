"""Making, upgrading and refusing a store."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from cmem.errors import CmemError, StoreError, StoreMissingError
from cmem.records import Message
from cmem.store import open_store, schema
from tests.support import chat, stored


def rows(store, sql):
    with store.read() as transaction:
        return transaction.connection.rows(sql)


def test_a_missing_store_is_not_made_unasked(db):
    for _ in range(2):
        with pytest.raises(StoreMissingError):
            open_store(db, create=False)


def test_instances_that_start_together_make_one_store(db):
    with ThreadPoolExecutor(4) as threads:
        stores = list(threads.map(open_store, [db] * 4))
    for store in stores:
        with closing(store):
            assert rows(store, "SELECT version FROM cmem") == [(len(schema.MIGRATIONS),)]


def test_an_older_store_is_upgraded_with_its_records(store, db, monkeypatch):
    messages = stored(chat("one"))
    with store.write() as transaction:
        transaction.insert(messages)
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, ("ALTER TABLE messages ADD COLUMN mood TEXT",)))
    for _ in range(2):
        with closing(open_store(db)) as upgraded, upgraded.read() as transaction:
            assert transaction.select(Message, "u1") == messages
            assert transaction.connection.rows("SELECT mood FROM messages") == [(None,)]


def test_a_failed_upgrade_changes_nothing(store, db, monkeypatch):
    version = rows(store, "SELECT version FROM cmem")
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, ("DROP TABLE facts", "DROP TABLE no_such_table")))
    with pytest.raises(StoreError, match="no_such_table"):
        open_store(db)
    assert rows(store, "SELECT version FROM cmem") == version
    assert rows(store, "SELECT count(*) FROM facts") == [(0,)]


def test_a_newer_store_is_refused_untouched(store, db):
    with store.write() as transaction:
        transaction.connection.execute("UPDATE cmem SET version = 99")
    before = rows(store, "SELECT * FROM cmem")
    with pytest.raises(StoreError, match="newer cmem"):
        open_store(db)
    assert rows(store, "SELECT * FROM cmem") == before


def test_another_programs_tables_are_refused(store, db):
    with store.write() as transaction:
        transaction.connection.execute("ALTER TABLE cmem RENAME TO accounts")
    with pytest.raises(StoreError, match="another program's"):
        open_store(db)


@pytest.mark.parametrize("scheme", ["mysql", "postgresql+psycopg"])
def test_another_kind_of_url_is_not_taken_for_a_path(scheme, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(StoreError, match="postgresql:// URL") as refusal:
        open_store(f"{scheme}://app:hunter2@127.0.0.1/memory")
    assert "hunter2" not in str(refusal.value)
    assert not list(tmp_path.iterdir())


def test_a_missing_driver_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "cmem.store.postgres", None)
    with pytest.raises(CmemError, match=r"pip install '\.\[postgres\]'"):
        open_store("postgresql:///memory")
