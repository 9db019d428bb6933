"""Stores and exports of every released format, made by keep.py."""

import gzip
from pathlib import Path

import pytest

from cmem import Memory, Settings
from cmem.transfer.format import VERSION
from tests.support import cited
from tests.transfer.stores import exported, lines_of

KEPT = Path(__file__).with_name("kept")


def by_identity(export):
    return {(line["type"], line["user"], line.get("key", line["id"])): line for line in lines_of(export)[1:-1]}


@pytest.mark.parametrize("version", range(1, VERSION + 1))
@pytest.mark.parametrize("form", ["store", "export"])
def test_it_opens_whole(tmp_path, version, form):
    folder, path = KEPT / str(version), tmp_path / "old.duckdb"
    if form == "store":
        path.write_bytes(gzip.decompress((folder / "memory.duckdb.gz").read_bytes()))
    # Without vectors switched on, even those of an encoder that has since changed stay as they are.
    with Memory(path, settings=Settings(vectors=False)) as memory:
        if form == "export":
            memory.import_(folder / "export.jsonl")
        now, then = by_identity(exported(memory)), by_identity((folder / "export.jsonl").read_bytes())
    assert now.keys() == then.keys()
    for key, line in then.items():
        assert {name: now[key][name] for name in line} == line

    with Memory(path) as memory:
        assert not memory.extract().failures
        assert cited(memory.recall("What is my locker number?", user="u1"))[0] == "m11"
