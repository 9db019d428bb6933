import gzip
import json
from pathlib import Path

import pytest

from cmem import Memory
from cmem.errors import InputError
from cmem.ingest import writer
from cmem.readers.formats import READERS
from cmem.records import Receipt
from tests.ingest.test_add import conversations, forget, from_one, kept, says
from tests.readers import logs
from tests.readers.logs import FILES, lines, zipped
from tests.support import chat, run_cmem, write_jsonl

EXAMPLE = Path(__file__).parents[2] / "examples" / "chat.jsonl"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs"


def counts(report):
    return report.kept, report.known, report.unchanged_files


def test_every_format_in_one_zip_and_then_again_in_another(memory, folder):
    (folder / "a.zip").write_bytes(zipped({**FILES, "picture.png": b"\x89PNG\0"}))
    (folder / "b.zip").write_bytes(zipped({f"renamed-{name}": content for name, content in FILES.items()}))
    first = memory.ingest(folder / "a.zip")
    assert {log.format for log in first.logs} == set(READERS)
    assert (first.kept, first.skipped, first.ignored["files that are not chat logs"]) == (26, 0, 1)
    assert counts(memory.ingest(folder / "b.zip")) == (0, 26, 0)


def test_a_log_that_is_rerun_renamed_packed_or_grown_adds_only_what_is_new(memory, folder):
    rows = says("ok", "ok", "Fine", "ok", "ok")
    log = write_jsonl(folder / "a.jsonl", rows[:3])
    assert counts(memory.ingest([log])) == (3, 0, 0)
    before = kept(memory)
    assert counts(memory.ingest([log])) == (0, 3, 1)
    (folder / "b.gz").write_bytes(gzip.compress(log.read_bytes()))
    assert counts(memory.ingest([folder])) == (0, 6, 1)
    write_jsonl(log, rows)
    assert counts(memory.ingest([folder])) == (2, 6, 1)
    assert kept(memory)[:3] == before


def test_conversations_without_ids_keep_their_names_and_stay_apart(memory, folder):
    one, two = ({"messages": says("Hi", words)} for words in ("One", "Two"))
    memory.ingest(write_jsonl(folder / "a.jsonl", [one]))
    assert memory.ingest(write_jsonl(folder / "b.jsonl", [two])).kept == 2
    assert counts(memory.ingest(write_jsonl(folder / "a.jsonl", [one, one, two]))) == (2, 4, 0)
    assert [len(session) for session in conversations(memory)] == [2, 2, 2]


def test_a_conversation_that_moved_up_in_a_later_export_stays_in_order(memory, folder):
    def conversation(name, length):
        mapping = {
            str(n): logs.node(str(n - 1), "user", f"{name}{n}", create_time=logs.NOON + n) for n in range(length)
        }
        return {"id": name, "mapping": mapping}

    memory.ingest(write_jsonl(folder / "a", [conversation("a", 1), conversation("b", 5), conversation("c", 1)]))
    memory.ingest(write_jsonl(folder / "b", [conversation("a", 1), conversation("c", 2), conversation("b", 5)]))
    assert ["c0", "c1"] in [[message.content for message in session] for session in conversations(memory)]


def test_a_codex_fork_does_not_repeat_its_parent(memory, folder):
    meta = {"type": "session_meta", "payload": {"id": logs.uuid(5), "forked_from_id": logs.uuid(1)}}
    replayed = [{**line, "timestamp": "2026-02-01T00:00:00Z"} for line in logs.CODEX]
    own = [{"type": "turn_context", "payload": {"turn_id": logs.uuid(6)}}, logs.codex_item("user", "Pin the version")]
    write_jsonl(folder / "rollout-1.jsonl", logs.CODEX)
    write_jsonl(folder / "rollout-2.jsonl", [meta, *replayed, *own])
    assert counts(memory.ingest(folder)) == (3, 2, 0)


@pytest.mark.parametrize("packed", [False, True])
def test_slack_takes_names_and_bots_from_its_list_of_members(memory, folder, packed):
    members = [{"id": "U1", "profile": {"display_name": "una"}}, {"id": "U2", "name": "ivo"}]
    files = {"users.json": json.dumps(members), "general/2026-01-01.json": FILES["slack"]}
    for name, content in ({"export.zip": zipped(files)} if packed else files).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content if packed else content.encode())
    assert "--owner and one of: una" in memory.ingest(folder).warnings[0]
    first = kept(memory)[0]
    assert (first.session, first.name, first.content[:4], first.by_owner) == ("general", "una", "@ivo", False)
    assert memory.ingest(folder, owner="Una").warnings == []
    assert kept(memory)[0].by_owner


def test_a_slack_channel_is_one_conversation_whenever_its_days_arrive(memory, folder):
    def export(channel, day):
        posts = [{"type": "message", "ts": f"{logs.NOON + day * 86400}.00000{n}", "text": f"{day}.{n}"} for n in (1, 2)]
        (folder / channel).mkdir(exist_ok=True)
        (folder / channel / f"2026-01-0{day}.json").write_text(json.dumps(posts))
        memory.ingest(folder)

    for channel, day in [("general", 3), ("general", 1), ("random", 2)]:
        export(channel, day)
    said = [[message.content for message in session] for session in conversations(memory)]
    assert said == [["1.1", "1.2", "3.1", "3.2"], ["2.1", "2.2"]]


def test_undated_logs_that_number_from_one_are_told_apart_within_a_run(memory, folder):
    for town in ("Leeds", "York"):
        write_jsonl(folder / town, from_one(town, "Noted") + from_one("ok", session="2"))
    assert counts(memory.ingest(folder, dry_run=True)) == counts(memory.ingest(folder)) == (6, 0, 0)
    assert counts(memory.ingest((folder / "York").rename(folder / "renamed"))) == (0, 3, 0)


def test_what_claude_code_keeps_beside_a_session_is_ignored(memory, folder):
    (folder / logs.uuid(1) / "tool-results").mkdir(parents=True)
    write_jsonl(folder / logs.uuid(1) / "tool-results" / "output.txt", says("A tool printed this"))
    write_jsonl(folder / "session.jsonl", logs.CLAUDE_CODE)
    assert [log.format for log in memory.ingest(folder).logs] == ["claude-code"]


def test_a_file_is_passed_over_only_for_the_store_and_options_that_read_it(memory, folder, tmp_path):
    write_jsonl(folder / "a.jsonl", says("Hi", time="2026-01-01 12:00"))
    memory.ingest(folder)
    for options in ({"user": "other"}, {"tz": "+08:00"}, {"owner": "Una"}, {"restore": True}):
        assert memory.ingest(folder, **options).unchanged_files == 0
    with Memory(tmp_path / "new.duckdb") as fresh:
        assert fresh.ingest(folder).kept == 1


def test_a_file_is_read_again_after_an_erasure(memory):
    memory.ingest(EXAMPLE)
    forget(memory, kept(memory, "lin")[:3])
    assert [(r.forgotten, r.known, r.unchanged_files) for r in map(memory.ingest, [EXAMPLE] * 2)] == [
        (3, 13, 0),
        (3, 13, 1),
    ]
    assert memory.ingest(EXAMPLE, restore=True).kept == 3


def test_a_file_is_read_again_when_one_of_its_users_is_gone(memory):
    memory.ingest(EXAMPLE)
    messages = kept(memory, "lin")
    with memory._store.write() as transaction:
        transaction.remove(messages)
        transaction.delete(Receipt, "lin")
    assert counts(memory.ingest(EXAMPLE)) == (8, 8, 0)


def test_an_interrupted_run_keeps_its_batches_and_is_not_taken_for_finished(memory, folder, monkeypatch):
    def interrupt(done, total):
        raise KeyboardInterrupt

    monkeypatch.setattr(writer, "_BATCH_MESSAGES", 4)
    log = write_jsonl(folder / "a.jsonl", chat(list("abcdefghij")))
    with pytest.raises(KeyboardInterrupt):
        memory.ingest(log, progress=interrupt)
    ticks = []
    assert counts(memory.ingest(log, progress=lambda *tick: ticks.append(tick))) == (6, 4, 0)
    assert ticks == sorted(ticks)
    assert ticks[-1] == (log.stat().st_size,) * 2


def test_a_dry_run_counts_as_a_real_one_would(memory, folder):
    memory.add(chat("A"))
    for name in "ab":
        write_jsonl(folder / name, chat("A", "B"))
    dry = memory.ingest(folder, dry_run=True)
    assert ([sample.content for sample in dry.sample], len(kept(memory))) == (["B"], 1)
    assert counts(dry) == counts(memory.ingest(folder)) == (1, 3, 0)


def test_users_whose_names_look_alike_are_pointed_out(memory, folder):
    report = memory.ingest(write_jsonl(folder / "a", says("A", user="Sam") + says("B", user="sam")))
    assert (report.users, len(report.warnings)) == (["Sam", "sam"], 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "no chat log"),
        ({"format": "irc"}, "not a format"),
        ({"encoding": "hex"}, "not an encoding"),
        ({"columns": {"x": "y"}}, "meaning"),
    ],
)
def test_a_run_that_can_store_nothing_says_why(memory, folder, options, cause):
    (folder / "notes.txt").write_text("Buy milk")
    with pytest.raises(InputError, match=cause):
        memory.ingest(folder, **options)


def test_the_command_counts_what_it_did():
    assert "Kept 16 messages for lin, sam; 0 already known; 0 skipped." in run_cmem("ingest", EXAMPLE).stdout
    report = json.loads(run_cmem("ingest", "-", "--json", input=EXAMPLE.read_text(encoding="utf-8")).stdout)
    assert (report["kept"], report["known"], report["logs"][0]["columns"]["user"]) == (0, 16, "user")


def test_bad_records_and_files_exit_3_every_time_and_the_rest_is_kept(memory, folder):
    (folder / "a.jsonl").write_text("oops\n" + lines(says("password=tiger4411")))
    (folder / "b.zip").write_bytes(zipped(FILES)[:200])
    for _ in range(2):
        done = run_cmem("ingest", folder, status=3)
        assert "a.jsonl, line 1: it is not valid JSON" in done.stderr
        assert "b.zip: it could not be read" in done.stderr
        assert "Masked 1 secret" in done.stdout
    assert len(kept(memory)) == 1
    assert b"tiger4411" not in Path(memory.location).read_bytes()


def test_a_missing_file_exits_2():
    assert "no file or folder" in run_cmem("ingest", "missing.jsonl", status=2).stderr


def test_a_dry_run_shows_text_as_text_and_makes_no_store(folder, tmp_path):
    shown = run_cmem("ingest", write_jsonl(folder / "a", says("[bold]Hi\x1b[2J")), "--dry-run").stdout
    assert "[bold]Hi\ufffd[2J" in shown
    assert list(tmp_path.iterdir()) == [folder]
