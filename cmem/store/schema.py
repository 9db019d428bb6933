"""The tables, and the numbered migrations that make them. The SQL here suits both databases."""

from dataclasses import dataclass
from functools import cached_property

import msgspec

from cmem import records
from cmem.errors import StoreError
from cmem.store.connection import Connection

# A released migration is never edited: a change to a table is a new entry. Every table's key is the user and the
# id (a message's `key`). `revision` is the write that added the row, so that a cache can fetch only what is new.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        "CREATE TABLE cmem (version BIGINT NOT NULL, revision BIGINT NOT NULL)",
        "INSERT INTO cmem VALUES (0, 0)",
        """CREATE TABLE messages (
            "user" TEXT, session TEXT, id TEXT, role TEXT, name TEXT, time TEXT, content TEXT, metadata JSON,
            key TEXT, log TEXT, place BIGINT, by_owner BOOLEAN, extracted BIGINT, revision BIGINT)""",
        """CREATE TABLE vectors (
            "user" TEXT, id TEXT, encoder TEXT, spans JSON, data TEXT /* incompressible */, revision BIGINT)""",
        """CREATE TABLE facts (
            "user" TEXT, id TEXT, kind TEXT, entity TEXT, attribute TEXT, value TEXT, text TEXT, exclusive BOOLEAN,
            negated BOOLEAN, confidence FLOAT8, importance FLOAT8, role TEXT, time TEXT, log TEXT, place BIGINT,
            valid_from TEXT, valid_until TEXT, expires TEXT, extractor TEXT, rule TEXT, citations JSON,
            revision BIGINT)""",
        """CREATE TABLE replacements (
            "user" TEXT, id TEXT, "old" TEXT, "new" TEXT, confidence FLOAT8, extractor TEXT, revision BIGINT)""",
        """CREATE TABLE summaries (
            "user" TEXT, id TEXT, level TEXT, subject TEXT, started TEXT, ended TEXT, messages BIGINT, text TEXT,
            points JSON, previous TEXT, extractor TEXT, revision BIGINT)""",
        'CREATE TABLE profiles ("user" TEXT, id TEXT, time TEXT, entries JSON, revision BIGINT)',
        """CREATE TABLE feedback (
            "user" TEXT, id TEXT, target TEXT, verdict TEXT, time TEXT, query TEXT, revision BIGINT)""",
        """CREATE TABLE marks (
            "user" TEXT, id TEXT, target TEXT, state TEXT, merged_into TEXT, time TEXT, revision BIGINT)""",
        'CREATE TABLE rejections ("user" TEXT, id TEXT, message TEXT, extractor TEXT, reason TEXT, revision BIGINT)',
        """CREATE TABLE replies (
            "user" TEXT, id TEXT, session TEXT, model TEXT, batch TEXT, body TEXT, input_tokens BIGINT,
            output_tokens BIGINT, revision BIGINT)""",
        'CREATE TABLE erasures ("user" TEXT, id TEXT, reason TEXT, time TEXT, revision BIGINT)',
        """CREATE TABLE receipts (
            "user" TEXT, id TEXT, state TEXT, readers TEXT, known BIGINT, forgotten BIGINT, erasures BIGINT,
            revision BIGINT)""",
    ),
)


@dataclass(frozen=True)
class Table:
    """Where one type of record is kept."""

    name: str
    record: type[records.Record]
    key: str = "id"

    @cached_property
    def columns(self) -> str:
        return ", ".join(f'"{field}"' for field in self.record.__struct_fields__)

    @cached_property
    def decoder(self) -> msgspec.json.Decoder[records.Record]:
        return msgspec.json.Decoder(self.record)


TABLES: dict[type[records.Record], Table] = {
    table.record: table
    for table in (
        Table("erasures", records.Erasure),
        Table("messages", records.Message, key="key"),
        Table("vectors", records.Vectors),
        Table("facts", records.Fact),
        Table("replacements", records.Replacement),
        Table("summaries", records.Summary),
        Table("profiles", records.ProfileVersion),
        Table("feedback", records.Feedback),
        Table("marks", records.Mark),
        Table("rejections", records.Rejection),
        Table("replies", records.Reply),
        Table("receipts", records.Receipt),
    )
}


def stored_version(connection: Connection, location: str) -> int:
    """How many migrations the database has had. Refuses one that is not cmem's, or is from a newer cmem."""
    tables = connection.table_names()
    if not tables:
        return 0
    if "cmem" not in tables:
        raise StoreError(f"{location} is another program's database, not a cmem store. Name another with --db.")
    version = int(connection.rows("SELECT version FROM cmem")[0][0])
    if version > len(MIGRATIONS):
        raise StoreError(
            f"{location} was written by a newer cmem (store version {version}; this one reads up to "
            f"{len(MIGRATIONS)}). Upgrade cmem to open it. It has not been changed."
        )
    return version


def migrate(connection: Connection, location: str) -> None:
    """Bring the database up to date, within the caller's transaction."""
    for migration in MIGRATIONS[stored_version(connection, location) :]:
        for statement in migration:
            connection.execute(statement)
    connection.execute("UPDATE cmem SET version = ?", len(MIGRATIONS))
