"""What only a server can get wrong."""

import socket
import traceback
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest

from cmem.errors import StoreBusyError, StoreError
from cmem.records import Message
from cmem.store import open_store
from tests.postgres import PASSWORD, database_of, server
from tests.support import chat, stored


@pytest.fixture
def db(postgres_url):
    return postgres_url


def drop_connections(db):
    server().execute(
        f"SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = '{database_of(db)}'"
    )


def put(store, *contents):
    with store.write() as transaction:
        transaction.insert(stored(chat(*contents)))


def contents(store):
    with store.read() as transaction:
        return sorted(message.content for message in transaction.select(Message, "u1"))


def is_on_disk(db, text):
    server().execute("CHECKPOINT")
    ((number,),) = server().execute(f"SELECT oid FROM pg_database WHERE datname = '{database_of(db)}'")
    return any(text.encode() in file.read_bytes() for file in (server().folder / f"data/base/{number}").iterdir())


def refusal_of(url):
    """All that a traceback would show."""
    with pytest.raises(StoreError) as refusal:
        open_store(url)
    return "".join(traceback.format_exception(refusal.value))


def test_the_password_is_never_shown(store, db):
    assert store.location == db.replace(f":{PASSWORD}", "")
    with closing(open_store(f"{store.location}?password={PASSWORD}")) as same:
        assert same.location == store.location
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        nobody_there = db.replace(f":{server().port}/", f":{unused.getsockname()[1]}/")
        for url in (db.replace(PASSWORD, f"{PASSWORD}x"), f"{db}_missing", f"{db}?nonsense=1", nobody_there):
            assert PASSWORD not in refusal_of(url)


@pytest.mark.parametrize("password", ["{0}@{0}", "{0}/{0}", "12/{0}", "{0}%zz", "{0} {0}", "12/x?{0}", "{0}@{0}/x"])
def test_a_password_that_is_not_escaped_is_not_shown_either(db, password):
    refusal = refusal_of(db.replace(PASSWORD, password.format(PASSWORD)))
    assert "percent-encoded" in refusal
    assert PASSWORD not in refusal


def test_it_keeps_to_its_own_schema(db):
    server().execute("CREATE TABLE public.messages AS SELECT 'theirs' AS note", database_of(db))
    with closing(open_store(db)) as store:
        put(store, "ours")
        assert contents(store) == ["ours"]
    assert server().execute("SELECT * FROM public.messages", database_of(db)) == [("theirs",)]


def test_a_database_that_cannot_hold_chinese_is_refused():
    assert "ENCODING 'UTF8'" in refusal_of(server().new_database("ENCODING 'LATIN1'"))


def test_a_dropped_connection_is_replaced(store, db):
    put(store, "one")
    drop_connections(db)
    put(store, "two")
    drop_connections(db)
    assert contents(store) == ["one", "two"]


def test_a_write_that_is_cut_off_fails_whole(store, db):
    with pytest.raises(StoreError, match="Cannot use the store"), store.write() as transaction:
        transaction.insert(stored(chat("one")))
        drop_connections(db)
    assert contents(store) == []


def test_a_worker_that_has_lost_its_claim_cannot_write(store, db):
    with store.claim(["u1"]):
        drop_connections(db)
        with pytest.raises(StoreError):
            put(store, "one")
    with store.claim(["u1"]):
        assert contents(store) == []


def test_commits_are_durable_where_the_servers_default_is_not(db):
    server().execute(f"ALTER DATABASE {database_of(db)} SET synchronous_commit = off")
    with closing(open_store(db)) as store, store.write() as transaction:
        assert transaction.connection.rows("SHOW synchronous_commit") == [("on",)]


def test_scrubbing_outwaits_a_reader_and_leaves_no_byte(store, other, db):
    put(store, "the zebra's secret", "kept")
    server().execute("ANALYZE", database_of(db))
    with ThreadPoolExecutor() as threads, other.read() as reader:
        reader.connection.rows("SELECT 1")
        with store.write() as transaction:
            transaction.delete(Message, "u1", session="s1")
        assert is_on_disk(db, "zebra's secret")
        scrubbing = threads.submit(store.scrub)
        assert not wait([scrubbing], timeout=0.5).done
    scrubbing.result()
    assert not is_on_disk(db, "zebra's secret")
    assert contents(store) == ["kept"]


def test_scrubbing_names_a_reader_that_outlasts_the_wait(other, db):
    with closing(open_store(db, wait_seconds=0.1)) as store, other.read() as reader:
        ((process,),) = reader.connection.rows("SELECT pg_backend_pid()")
        put(store, "one")
        with pytest.raises(StoreBusyError, match=f"process {process}"):
            store.scrub()


def test_scrubbing_says_when_the_role_may_not(store, db):
    name = database_of(db)
    server().execute(f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data, pg_write_all_data")
    with closing(open_store(server().url(name, role=name))) as guest:
        put(guest, "one")
        with pytest.raises(StoreError, match="only the owner"):
            guest.scrub()
