import json
from datetime import datetime

import pytest

from cmem.errors import InputError
from cmem.readers import documents
from cmem.readers.formats import READERS
from tests.readers import logs
from tests.readers.logs import FILES, lines, loading, node, problems, read, said

USER, ASSISTANT = "user", "assistant"
EXPECTED = {
    "chatgpt": [(USER, "Name this bird"), (ASSISTANT, "A rook.")],
    "claude": [(USER, "豆腐怎么做？"), (ASSISTANT, "先焯水。\n\n再红烧。")],
    "claude-code": [
        (USER, "Use tabs, not <bash-input> spaces"),
        (ASSISTANT, "Done."),
        (USER, "/test the parser"),
        (USER, "And lint"),
    ],
    "codex": [(USER, "Pin the version"), (ASSISTANT, "Pinned")],
    "gemini": [(USER, "Is 2 < 3?"), (ASSISTANT, "Yes:\n2 < 3")],
    "messages": [(USER, "Line\u2028break"), (ASSISTANT, "Seen")],
    "sharegpt": [(ASSISTANT, "Hi"), (USER, "<b>Yo</b>")],
    "flat": [(USER, "Hi"), (ASSISTANT, "Hello")],
    "slack": [(USER, "@U2 &lt; docs (https://example.com)"), (ASSISTANT, "Deployed")],
    "telegram": [(USER, "Rowing?"), (USER, "Yes")],
    "whatsapp": [(USER, "Bring: oars\n\nand tea"), (USER, "I added tea")],
    "wechat": [(USER, "周六爬山\n去吗[呲牙]"), (USER, "去")],
}


@pytest.mark.parametrize("name", READERS)
def test_each_format_is_recognised_and_gives_what_was_said(name):
    with loading(FILES[name]) as log:
        assert log.reader.name == name
    assert said(FILES[name]) == said(FILES[name], format=name) == EXPECTED[name]


@pytest.mark.parametrize("name", logs.DOCUMENTS)
@pytest.mark.parametrize("chunk", [1, 7])
def test_a_document_reads_the_same_wherever_its_chunks_end(name, chunk, monkeypatch):
    monkeypatch.setattr(documents, "_CHUNK_CHARACTERS", chunk)
    assert said(FILES[name]) == said(json.dumps(logs.DOCUMENTS[name], sort_keys=True)) == EXPECTED[name]


@pytest.mark.parametrize("name", ["chatgpt", "claude", "sharegpt"])
def test_conversations_may_be_wrapped_or_alone(name):
    conversations = logs.DOCUMENTS[name]
    assert said(json.dumps({"conversations": conversations})) == said(json.dumps(conversations[0])) == EXPECTED[name]


@pytest.mark.parametrize(
    "content",
    [
        '{"name": "app", "version": "1.0", "messages": ["Saved", "Failed"]}',
        '[{"author": "Ovid", "text": "Time devours all"}]',
        '[{"from": "alice", "to": "bob", "value": 5, "time": "2026-01-01"}]',
        '[{"header": "YouTube", "title": "Watched a film", "time": "2026-01-01"}]',
        "city,people\nLeeds,800000\n",
        "Just some notes.\n",
        "[1, 2, 3]",
        "{}",
        "",
        b"\x89PNG\r\n\x1a\n\x00\x00",
    ],
)
def test_what_is_no_chat_log_is_refused(content):
    with pytest.raises(InputError):
        read(content)


def test_a_format_that_was_asked_for_must_fit():
    with pytest.raises(InputError, match="not a slack log"):
        read(FILES["chatgpt"], format="slack")


def test_an_export_is_sent_to_import():
    with pytest.raises(InputError, match="cmem import"):
        read(lines([{"type": "header", "format": "cmem", "version": 1}, {"role": "user", "content": "Hi"}]))


def test_a_bad_message_costs_only_itself_and_is_placed_by_its_conversations_line():
    mapping = {"a": node(None, "user", "One", create_time="soon"), "b": node("a", "assistant", "Two")}
    with loading("[\n\n" + json.dumps({"current_node": "b", "mapping": mapping}) + "]") as log:
        assert len(log.spool) == 1
        assert [(p.line, p.reason) for p in log.problems] == [
            (3, "message 1: its time is not a date that cmem can read")
        ]


def test_a_document_that_is_cut_off_keeps_its_whole_conversations():
    with loading(FILES["chatgpt"][:-40]) as log:
        assert len(log.spool) == 2
        assert "cut off" in log.problems[0].reason


def test_only_an_unfinished_last_line_is_no_fault():
    whole = lines([{"role": "user", "content": "One", "done": True}] * 2)
    for cut in range(2, 40):
        with loading(whole[:-cut]) as log:
            assert (len(log.spool), log.problems, len(log.reading.warnings)) == (1, [], 1)
    assert problems(whole + '{"role": oops}') == [(3, "it is not valid JSON")]


def test_chatgpt_takes_the_newest_leaf_of_a_deep_thread_when_the_current_one_is_lost():
    mapping = {str(n): node(str(n - 1), "user", f"Turn {n}", create_time=logs.NOON + n) for n in range(3000)}
    mapping["older"] = node("0", "user", "Abandoned", create_time=logs.NOON)
    assert said(json.dumps([{"current_node": "gone", "mapping": mapping}])) == [
        (USER, f"Turn {n}") for n in range(3000)
    ]


def test_chatgpt_survives_a_cycle_and_keeps_transcripts():
    spoken = {"content_type": "audio_transcription", "text": "Aloud"}
    mapping = {"a": node("b", "user", spoken, kind="multimodal_text"), "b": node("a", "assistant", "Heard")}
    assert said(json.dumps([{"current_node": "b", "mapping": mapping}])) == [(USER, "Aloud"), (ASSISTANT, "Heard")]


@pytest.mark.parametrize("name", ["chatgpt", "claude", "gemini"])
def test_what_is_left_out_on_purpose_is_counted(name):
    with loading(FILES[name]) as log:
        assert log.reading.ignored.total() == 1


def test_claude_without_blocks_or_links_uses_the_text_in_order():
    notice = "Wait.\n```\nThis block is not supported on your current device yet.\n```\n\nFound."
    messages = [{"sender": "assistant", "text": notice}, {"sender": "human", "text": "Thanks"}]
    assert said(json.dumps({"chat_messages": messages})) == [(ASSISTANT, "Wait.\n\nFound."), (USER, "Thanks")]


def test_codex_falls_back_on_events_and_skips_subagents():
    assert said(lines(line for line in logs.CODEX if line["type"] != "response_item")) == EXPECTED["codex"]
    assert (
        said(lines([{"type": "session_meta", "payload": {"id": "x", "source": {"subagent": {}}}}, *logs.CODEX])) == []
    )


def test_early_codex_files_have_no_times():
    header = {"id": "s", "timestamp": logs.ISO, "instructions": None}
    (turn,) = read(lines([header, {"record_type": "state"}, logs.codex_item("user", "Hi")["payload"]]))
    assert (turn.session, turn.time, turn.content) == ("s", None, "Hi")


@pytest.mark.parametrize("title", [" Prompted Hello", "Prompted\u00a0 Hello ", "prompted Hello"])
def test_a_gemini_prompt_may_be_spaced_or_cased_otherwise(title):
    assert said(json.dumps([{"header": "Gemini Apps", "title": title, "time": logs.ISO}])) == [(USER, "Hello")]


def test_a_chatgpt_role_may_be_spaced_or_cased_otherwise():
    assert said(FILES["chatgpt"].replace('"user"', '"User "')) == EXPECTED["chatgpt"]


def test_dates_that_seem_to_start_with_a_short_year_are_not_read_as_days():
    log = "26/03/02 09:15 - Una: Hi\n26/03/09 09:15 - Una: Again\n"
    with pytest.raises(InputError, match="dmy or ymd"):
        read(log)
    assert [f"{turn.time:%F}" for turn in read(log, date_order="ymd")] == ["2026-03-02", "2026-03-09"]


def test_gemini_in_another_language_is_warned_of():
    with loading(json.dumps([{"header": "Gemini Apps", "title": "Eingegeben Hallo", "time": logs.ISO}])) as log:
        assert "Prompted" in log.reading.warnings[0]


def test_resent_history_is_collapsed_only_within_a_known_conversation():
    turns = [{"role": role, "content": words} for role, words in [(USER, "ok"), (ASSISTANT, "Go on"), (USER, "ok")]]
    requests = [{"messages": turns[:1]}, {"messages": turns}]
    assert len(read(lines(requests))) == 4
    assert said(lines({"conversation_id": "c", **request} for request in requests)) == [
        tuple(t.values()) for t in turns
    ]


def test_a_conversations_user_reaches_its_messages():
    conversation = {"messages": [{"role": "user", "content": "Hi"}]}
    assert [turn.user for turn in read(lines([{"user_id": "a", **conversation}, {**conversation, "user": "b"}]))] == [
        "a",
        "b",
    ]
    assert read(json.dumps({"user_id": "a", "conversations": [conversation]}))[0].user == "a"
    with pytest.raises(InputError, match="user_id"):
        read(json.dumps({"conversations": [conversation], "user_id": "a"}))


def test_telegram_knows_the_owner_and_prefers_unix_times():
    first, second = read(FILES["telegram"])
    assert (first.by_owner, second.by_owner, first.time.timestamp()) == (False, True, logs.NOON)
    group = {**logs.TELEGRAM, "type": "private_group"}
    account = {"personal_information": {"user_id": 7}, "chats": {"list": [group]}}
    assert [turn.by_owner for turn in read(json.dumps(account))] == [True, False]
    assert [turn.by_owner for turn in read(json.dumps(group))] == [None, None]


@pytest.mark.parametrize(
    ("stamp", "time"),
    [
        ("1/13/26, 12:05\u202fAM", "2026-01-13T00:05"),
        ("13.01.26, 6:05\u00a0p. m.", "2026-01-13T18:05"),
        ("2026/1/2 下午6:05", "2026-01-02T18:05"),
        ("13-01-2026 18:05", "2026-01-13T18:05"),
    ],
)
def test_whatsapp_on_android(stamp, time):
    (turn,) = read(f"{stamp} - Una added Ivo\n{stamp} - Una: At 7: sharp\n{stamp} - Ivo: <Media omitted>\n")
    assert (turn.name, turn.content, turn.time) == ("Una", "At 7: sharp", datetime.fromisoformat(f"{time}Z"))


def test_whatsapp_decides_the_date_order_once_for_the_file():
    assert [f"{turn.time:%m-%d}" for turn in read(logs.WHATSAPP)] == ["01-02", "01-13"]
    with pytest.raises(InputError, match="--date-order"):
        read(logs.WHATSAPP.replace("13/01", "03/01"))


def test_wechat_in_both_layouts():
    assert [(turn.name, turn.by_owner) for turn in read(logs.WECHAT)] == [("小禾", True), ("大川", False)]
    rows = [
        ("引用消息", '"好\n引用：大川: 去吗"'),
        ("语音", "【语音】九点见"),
        ("语音", "【语音】"),
        ("图片", "【图片】"),
    ]
    table = "".join(f"{n},{kind},小禾,2026-01-01 12:00:00,{words}\n" for n, (kind, words) in enumerate(rows))
    assert said(f"消息ID,类型,发送人,时间,内容\n{table}") == [(USER, "好"), (USER, "九点见")]


@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize(
    ("fields", "column"), [({"login": "una"}, "login"), ({"meta": {"user_id": "una"}}, "meta.user_id")]
)
def test_what_may_be_a_user_is_never_passed_over(fields, column, wrapped):
    message = {"role": USER, "content": "Hi"}
    log = lines([fields | ({"messages": [message]} if wrapped else message)])
    with pytest.raises(InputError, match=f"user={column}"):
        read(log)
    assert [turn.user for turn in read(log, columns={"user": column})] == ["una"]
    assert [turn.user for turn in read(log, user="ivo")] == ["ivo"]


def test_a_text_block_may_call_its_text_content():
    parts = [{"type": "text", "content": "Hi"}, {"type": "tool_result", "content": "7"}]
    assert said(lines([{"role": USER, "parts": parts}])) == [(USER, "Hi")]


def test_a_message_with_no_content_is_reported_unless_it_calls_a_tool():
    messages = [{"role": USER, "content": "Hi"}, {"role": ASSISTANT, "tool_calls": []}, {"role": USER, "contnet": "Yo"}]
    (problem,) = problems(lines([{"messages": messages}]))
    assert "message 3: it has no content" in str(problem)
