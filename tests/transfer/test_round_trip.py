import json
import stat
from datetime import timedelta
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cmem import Memory, limits
from cmem.errors import InputError
from cmem.records import Fact, Message, Vectors
from cmem.store.schema import TABLES
from cmem.text.encoder import Encoders
from cmem.transfer.format import KINDS, schema, type_name
from tests.support import START
from tests.transfer.stores import (
    QUERIES,
    any_record,
    as_export,
    exported,
    held,
    learn,
    lines_of,
    put,
    sessions,
    statuses,
    take,
)

SCHEMA_FILE = Path(__file__).parents[2] / "docs" / "export.schema.json"
LATER = START + timedelta(days=200)


def answers(memory):
    return [memory.recall(query, user="u1", now=LATER) for query in QUERIES]


@given(st.lists(any_record, min_size=1, max_size=25))
@settings(max_examples=15)
def test_any_records_come_back_the_same(new, records):
    source, target = put(new(vectors=False), records), new(vectors=False)
    take(target, exported(source))
    assert exported(target) == exported(source)
    for user, kind in {(record.user, type(record)) for record in records}:
        assert sorted(map(repr, held(target, kind, user))) == sorted(map(repr, held(source, kind, user)))


@given(st.sets(st.integers(1, 6), min_size=1), st.booleans())
@settings(max_examples=4)
def test_recall_is_the_same_at_once_and_nothing_is_left_to_extract(new, numbers, vectors):
    source = learn(new(), sessions(*numbers))
    target = new(exported(source, vectors=vectors))
    assert answers(target) == answers(source)
    assert target.extract().messages == 0
    assert exported(target) == exported(source)


def test_every_table_and_column_is_in_the_export(rich, export):
    with rich._store.read() as transaction:
        connection = transaction.connection
        tables = connection.table_names() - {"cmem", "receipts"}
        columns = {name: {row[0] for row in connection.rows(f"DESCRIBE {name}")} for name in tables}
    types = {table.name: type_name(kind) for kind, table in TABLES.items()}
    for name in tables:
        assert columns[name] - {"revision"} == set(lines_of(export, types[name])[0]) - {"type", "status"}


def test_an_empty_store_takes_an_export_without_the_encoder(new, export, monkeypatch):
    monkeypatch.setattr(Encoders, "load", lambda *_: pytest.fail("The encoder was loaded."))
    target = new()
    report = take(target, export)
    assert exported(target) == export
    assert (report.added, report.known, report.users) == (len(lines_of(export)) - 2, 0, ["u1", "张三"])


def test_a_store_that_imports_its_own_export_is_unchanged(new, export):
    memory = new(export)
    stamp = memory._store.stamp("u1")
    report = take(memory, export)
    assert (report.added, report.updated, report.known) == (0, 0, len(lines_of(export)) - 2)
    assert (exported(memory), memory._store.stamp("u1")) == (export, stamp)


def test_postgresql_exports_the_same_bytes_and_merges_alike(postgres_url, new, export):
    other = exported(learn(new(), sessions(2, 4), "U1"), vectors=False)
    with Memory(postgres_url) as server:
        take(server, export)
        assert exported(server) == export
        local = new(export)
        for memory in (server, local):
            take(memory, other)
            take(memory, other, rename={"U1": "张三"})
        assert exported(server) == exported(local)


def test_one_user_is_exported_alone(rich, export):
    own = [line for line in lines_of(export) if line.get("user") == "张三"]
    assert lines_of(exported(rich, "张三"))[1:-1] == own
    with pytest.raises(InputError, match="nothing for user 'u2'"):
        rich.export_lines("u2")


def test_fact_lines_say_what_holds(rich):
    assert statuses(rich, "北京") == ["superseded"]
    assert statuses(rich, "上海") == ["current"]
    assert statuses(rich, "季度总结") == ["expired"]


def test_a_status_does_not_depend_on_today(new):
    assert statuses(learn(new(vectors=False), sessions(3)), "季度总结") == ["current"]


def test_the_published_schema_is_current_and_fits_a_real_export(export):
    published = json.loads(SCHEMA_FILE.read_bytes())
    assert published == json.loads(json.dumps(schema())), "Run: cmem export --schema > docs/export.schema.json"
    validator = jsonschema.Draft202012Validator(published)
    assert {line["type"] for line in lines_of(export)} == {"header", "footer", *map(type_name, KINDS)}
    assert all(map(validator.is_valid, lines_of(export)))
    assert not validator.is_valid({**lines_of(export, "fact")[0], "status": "stale"})


@pytest.mark.parametrize("how", ["left out", "another encoder's"])
def test_vectors_are_made_again_and_nothing_else_changes(new, rich, export, how):
    foreign = [{**line, "encoder": "other"} if line["type"] == "vectors" else line for line in lines_of(export)[1:-1]]
    target = new()
    report = take(target, exported(rich, vectors=False) if how == "left out" else as_export(foreign))
    assert report.encoded == len(lines_of(export, "vectors"))
    assert exported(target) == export


def test_what_outlives_its_messages_gets_vectors_too(new, export):
    source = new(export)
    source.compact(retain_days=30)
    assert {fact.id for fact in held(source, Fact)} & {vectors.id for vectors in held(source, Vectors)}
    assert exported(new(exported(source, vectors=False))) == exported(source)


def test_vectors_too_long_for_a_line_stay_behind(new, monkeypatch):
    source = learn(new(), [{"role": "user", "content": "I keep bees in the garden. " * 20}, *sessions(4)])
    whole = exported(source)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "LINE_CHARACTERS", 5000)
        export = exported(source)
        target = new(export)
    assert len(lines_of(export, "vectors")) == len(held(source, Message)) - 1
    assert exported(target) == whole


def test_a_slow_reader_keeps_nobody_waiting_and_sees_one_snapshot(new, export):
    memory = new(export, wait_seconds=0)
    lines = memory.export_lines()
    first = next(lines)
    memory.add([{"role": "user", "content": "Said meanwhile."}], user="u1")
    assert first + b"".join(lines) == export


@pytest.mark.parametrize("name", ["memory.jsonl", "memory.jsonl.gz"])
def test_a_file_is_private_and_can_be_imported(new, rich, export, tmp_path, name):
    (path := tmp_path / name).write_text("an older export")
    path.chmod(0o644)
    assert rich.export(path).records == len(lines_of(export)) - 2
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert path.read_bytes().startswith(b"\x1f\x8b" if name.endswith("gz") else export)
    (target := new()).import_(path)
    assert exported(target) == export


def test_a_failed_export_leaves_the_old_file_and_nothing_else(rich, tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    (path := tmp_path / "memory.jsonl").write_text("an older export")
    with pytest.raises(KeyboardInterrupt):
        rich.export(path, progress=interrupt)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "an older export")]


def test_an_export_cannot_overwrite_its_store_or_go_nowhere(rich, tmp_path):
    for target, reason in (
        (rich.location, "store itself"),
        (tmp_path / "no" / "x", "Cannot write"),
        (tmp_path, "Cannot"),
    ):
        with pytest.raises(InputError, match=reason):
            rich.export(target)
