import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.support import chat, run_cmem

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and pipes")


def stats_into(output, *arguments):
    command = [sys.executable, "-m", "cmem", "stats", *arguments]
    done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True, check=False)
    return done.returncode, done.stderr.splitlines()


@pytest.mark.parametrize("arguments", [[], ["--json"]])
def test_a_closed_pipe_is_not_taken_for_a_regression(memory, arguments):
    memory.add(chat("Hello"))
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        assert stats_into(pipe, *arguments) == (141, ["The output was closed before all of it was written."])


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_to_a_full_disk_fails_in_one_line(memory):
    with Path("/dev/full").open("w") as full:
        status, (line,) = stats_into(full)
    assert status == 2
    assert "No space left" in line


def test_a_terminal_without_chinese_gets_escapes_and_a_hint(memory):
    memory.add(chat("你好"), user="张")
    done = run_cmem("stats", env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert "\\u5f20" in done.stdout
    assert "PYTHONIOENCODING=utf-8" in done.stderr


def test_ctrl_c_in_a_query_is_ctrl_c(memory):
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt), memory._store.read() as transaction:
        for _ in range(300):
            transaction.connection.rows("SELECT count(*) FROM range(20000000) WHERE range % 7 = 1")
    assert memory.users() == []


def test_ctrl_c_at_a_question_erases_nothing(memory):
    memory.add(chat("Hello"))
    command = [sys.executable, "-m", "cmem", "forget", "--user", "default"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        assert "Interrupted." in process.stderr.read()
    assert memory.stats().messages == 1
