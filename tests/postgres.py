"""A real PostgreSQL server on loopback, started by the first test that needs it and stopped with the test run.

`postgres_url` is an empty database. `db` runs a test twice: with a file, and with such a database.
"""

import atexit
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pytest

PASSWORD = secrets.token_hex(12)


class Server:
    """Its databases sort by English rules, as most real ones do and DuckDB does not."""

    def __init__(self, programs):
        self._programs = programs
        self.folder = Path(tempfile.mkdtemp(prefix="cmem-postgres-"))
        self._account = "nobody" if os.geteuid() == 0 else None  # The server refuses to run as root.
        (self.folder / "password").write_text(PASSWORD)
        if self._account:
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, self._account)
        self._tidy_up_afterwards()
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._run(
            "initdb", "-U", "admin", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "-N"
        )
        options = f"-p {self.port} -h 127.0.0.1 -c unix_socket_directories= -c fsync=off -c shared_buffers=16MB"
        self._run("pg_ctl", "start", "--wait", "--log=log", "-o", options)
        self.execute(f"CREATE ROLE app LOGIN PASSWORD '{PASSWORD}'")

    def url(self, database, role="app"):
        return f"postgresql://{role}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def execute(self, sql, database="postgres"):
        """Run SQL as the administrator."""
        import psycopg

        with psycopg.connect(self.url(database, "admin"), autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def new_database(self, options="LOCALE_PROVIDER icu ICU_LOCALE 'en'"):
        """The URL of an empty database whose owner has no other privilege."""
        name = f"test_{secrets.token_hex(6)}"
        self.execute(f"CREATE DATABASE {name} OWNER app TEMPLATE template0 {options}")
        return self.url(name)

    def _tidy_up_afterwards(self):
        """A shell waits for its input to close, which happens however the test run ends, even by a kill."""
        script = 'read _; "$0" stop -D data --mode=immediate; rm -rf "$1"'
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = ["sh", "-c", script, self._programs / "pg_ctl", self.folder]
        tidier = subprocess.Popen(
            command, user=self._account, cwd=self.folder, stdin=subprocess.PIPE, start_new_session=True, **quiet
        )
        atexit.register(tidier.communicate, timeout=60)

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", self.folder / "data", *arguments]
        done = subprocess.run(command, user=self._account, cwd=self.folder, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr


@cache
def server():
    """The test run's server. Skips the test if there can be none."""
    pytest.importorskip("psycopg")
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    if not initdb or os.name != "posix":
        pytest.skip("PostgreSQL's server is not installed: there is no initdb")
    return Server(Path(initdb).resolve().parent)


def database_of(url):
    return url.rpartition("/")[2]


@pytest.fixture
def postgres_url():
    return server().new_database()


@pytest.fixture(params=["duckdb", "postgres"])
def db(request, monkeypatch):
    """Where a store can be made. It is also `CMEM_DB`, which `Memory()` and `run_cmem` use."""
    if request.param == "postgres":
        monkeypatch.setenv("CMEM_DB", server().new_database())
    return os.environ["CMEM_DB"]
