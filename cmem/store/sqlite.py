"""Reading another program's SQLite database."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from cmem.errors import InputError

SIGNATURE = b"SQLite format 3\0"


def read_tables(path: Path, names: Iterable[str]) -> dict[str, list[dict[str, Any]]]:
    """Every row of these tables, from one snapshot. The database is not written to."""
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            database.row_factory = sqlite3.Row
            database.execute("BEGIN")
            return {name: [dict(row) for row in database.execute(f"SELECT * FROM {name}")] for name in names}
    except sqlite3.OperationalError as error:
        raise InputError(f"it is not a database that cmem can read ({str(error).partition(' with text')[0]})") from None
    except sqlite3.Error as error:
        raise InputError(f"it is a damaged database ({error})") from None
