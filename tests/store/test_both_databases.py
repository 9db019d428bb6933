"""The product on PostgreSQL, against the product on a file."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from io import BytesIO

from cmem import Memory
from cmem.cli import COMMANDS
from tests.fake_claude import FakeClaude
from tests.postgres import PASSWORD
from tests.servers.serving import serving
from tests.support import START, chat, run_cmem, write_jsonl

NOW = START + timedelta(days=30)
HISTORIES = {
    "ada": chat(["I live in Leeds and keep bees.", "Lovely."], "I've moved to York.", "Please keep replies short."),
    "Bo 王": chat(["我住在北京", "好的"], "网关项目预算五千", "我搬到上海了", "网关项目的预算改成三千吧"),
}
QUERIES = ["Where do I live?", "Where did I live before?", "我住在哪里？", "网关预算多少？"]


def filled(memory):
    for user, messages in HISTORIES.items():
        memory.add(messages, user=user)
    memory.extract()
    memory.compact(now=NOW)
    return memory


def records(memory):
    return list(memory.export_lines())[1:]


def recalls(memory):
    return [memory.recall(query, user, now=NOW, explain=True) for user in HISTORIES for query in QUERIES]


def test_the_same_logs_give_the_same_records_and_recalls(memory, postgres_url):
    with Memory(postgres_url) as shared:
        assert records(filled(shared)) == records(filled(memory))
        assert recalls(shared) == recalls(memory)
        assert any(recall.items for recall in recalls(shared))


def test_an_export_moves_there_and_back_unchanged(memory, postgres_url, tmp_path):
    with Memory(postgres_url) as shared, Memory(tmp_path / "back.duckdb") as back:
        shared.import_(BytesIO(b"".join(filled(memory).export_lines())))
        back.import_(BytesIO(b"".join(shared.export_lines())))
        assert records(memory) == records(shared) == records(back)
        assert recalls(shared) == recalls(memory)
        assert shared.extract().messages == 0


def test_two_instances_extract_at_once_without_repeating_and_see_each_others_writes(memory, postgres_url):
    messages = [message | {"user": f"u{user}"} for user in range(20) for message in HISTORIES["ada"]]
    memory.add(messages)
    memory.extract()
    with Memory(postgres_url) as first, Memory(postgres_url) as second, ThreadPoolExecutor() as threads:
        assert second.recall("Where do I live?", "u1").items == ()
        first.add(messages)
        assert sum(report.messages for report in threads.map(Memory.extract, [first, second])) == len(messages)
        assert records(first) == records(memory)
        assert "York" in second.recall("Where do I live?", "u1").context
        first.forget("u1")
        assert second.recall("Where do I live?", "u1").items == ()


def test_every_command_works_with_a_url_and_keeps_its_password(postgres_url, tmp_path, monkeypatch):
    ran = {"eval", "serve"}  # The first uses stores of its own.

    def cmem(command, *arguments, **options):
        done = run_cmem(command, *arguments, "--db", postgres_url, **options)
        assert PASSWORD not in done.stdout + done.stderr
        ran.add(command)
        return done.stdout

    ada, backup = ("--user", "ada"), tmp_path / "backup.jsonl"
    cmem("ingest", write_jsonl(tmp_path / "log.jsonl", HISTORIES["ada"]), *ada)
    assert json.loads(cmem("extract", "--json"))["messages"] == 4
    assert "York" in cmem("recall", "Where do I live?", *ada)
    assert "York" in cmem("facts", *ada)
    assert "York" in cmem("profile", *ada)
    assert "York" in cmem("summaries", *ada)
    cmem("compact")
    cmem("draft-suite", tmp_path / "suite.jsonl", *ada)
    cmem("export", "-o", backup)
    cmem("import", backup, "--rename", "ada=twin")
    assert "twin" in cmem("stats", "--json")
    cmem("doctor")
    cmem("forget", *ada, "--yes")
    cmem("mcp", input="")
    with FakeClaude(lambda request: "Hello") as claude:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", claude.url)
        assert cmem("chat", "--user", "twin", input="Hi\n") == "Hello\n"
    with serving("--db", postgres_url) as served:
        assert served.post("/recall", user="ada", query="Where do I live?")["items"] == []
        assert "York" in served.post("/recall", user="twin", query="Where do I live?")["context"]
    assert ran == set(COMMANDS)
    assert not (tmp_path / "memory.duckdb").exists()
