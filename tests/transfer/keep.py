"""Makes the store and export that every later cmem must open whole.

    python -m tests.transfer.keep tests/transfer/kept/1

Run it once for each released format, into a new folder. Never make a released one again.
"""

import gzip
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from cmem import Memory
from tests.transfer.stores import exported, fill


def main(folder):
    folder.mkdir(parents=True)
    with TemporaryDirectory() as scratch:
        store = Path(scratch, "memory.duckdb")
        with Memory(store) as memory:
            (folder / "export.jsonl").write_bytes(exported(fill(memory)))
        (folder / "memory.duckdb.gz").write_bytes(gzip.compress(store.read_bytes(), mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
