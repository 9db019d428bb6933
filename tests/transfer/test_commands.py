import json
import os
import stat
import subprocess
import sys

import pytest

from tests.support import run_cmem
from tests.transfer.stores import exported, lines_of


@pytest.fixture
def file(tmp_path, export):
    (path := tmp_path / "memory.jsonl").write_bytes(export)
    return path


def test_a_pipe_moves_a_user_under_a_new_name(rich, memory):
    lines = run_cmem("export", "--db", rich.location, "--user", "张三").stdout
    done = run_cmem("import", "-", "--rename", "张三=li", input=lines)
    assert f"Imported for 1 user: {len(lines.splitlines()) - 2} added, 0 already there" in done.stdout
    assert memory.users() == ["li"]


def test_an_export_is_private_however_it_is_written(rich, export, tmp_path):
    named, redirected = tmp_path / "named.jsonl", tmp_path / "redirected.jsonl"
    report = json.loads(run_cmem("export", "--db", rich.location, "-o", named, "--json", umask=0).stdout)
    with redirected.open("wb") as output:
        redirected.chmod(0o666)
        subprocess.run([sys.executable, "-m", "cmem", "export", "--db", rich.location], stdout=output, check=True)
    assert report["counts"] == lines_of(export)[-1]["counts"]
    for path in (named, redirected):
        assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (export, 0o600)


def test_a_dry_run_makes_no_store(file, export):
    report = json.loads(run_cmem("import", file, "--dry-run", "--json").stdout)
    assert (report["dry_run"], report["added"]) == (True, len(lines_of(export)) - 2)
    assert list(file.parent.iterdir()) == [file]


def test_a_cut_off_file_exits_2_with_the_line(file, export, memory):
    file.write_bytes(b"".join(export.splitlines(keepends=True)[:9]))
    done = run_cmem("import", file, status=2)
    assert f"Nothing was imported from {file}: line 9: the file ends here without a footer" in done.stderr
    assert (done.stdout, memory.users()) == ("", [])


def test_without_the_encoder_the_import_stays_and_a_rerun_completes_it(rich, export, file, memory):
    rich.export(file, vectors=False)
    done = run_cmem("import", file, status=3, env={**os.environ, "CMEM_ENCODER": str(file.parent / "missing")})
    assert "import the file again" in done.stderr
    assert exported(memory, vectors=False) == file.read_bytes()
    memory.import_(file)
    assert exported(memory) == export


def test_erasure_needs_a_yes(new, export, file, memory):
    pty = pytest.importorskip("pty")
    memory.import_(file)
    (forgetful := new(export)).forget("u1", session="s6")
    forgetful.export(file)

    def answered(answer, status):
        keyboard, terminal = pty.openpty()
        with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb") as stdin:  # noqa: PTH123
            keys.write(answer)
            return run_cmem("import", file, status=status, stdin=stdin)

    assert "--yes" in run_cmem("import", file, status=2, input="y\n").stderr
    assert "u1: 1 message record" in answered(b"n\n", 2).stderr
    assert b"4417" in exported(memory)
    assert "erased" in answered(b"y\n", 0).stdout
    assert b"4417" not in exported(memory)
