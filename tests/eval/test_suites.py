import gzip
import json
from datetime import datetime

import pytest

from cmem.errors import InputError
from cmem.eval.suite import Selection, read_suite
from tests.eval.samples import TWO_PEOPLE, asked, history
from tests.support import write_jsonl


def read(tmp_path, *histories):
    return read_suite([write_jsonl(tmp_path / "suite.jsonl", histories)])


def test_the_hash_follows_content_alone(tmp_path):
    original = read(tmp_path, *TWO_PEOPLE).fingerprint()
    folder = tmp_path / "apart"
    folder.mkdir()
    (folder / "baseline.json").write_text("{}")
    (folder / "b.jsonl").write_text("\ufeff" + json.dumps(TWO_PEOPLE[0], sort_keys=True) + "\r\n\r\n", encoding="utf-8")
    (folder / "a.jsonl.gz").write_bytes(gzip.compress(json.dumps({**TWO_PEOPLE[1], "note": "ignored"}).encode()))
    assert read_suite([folder]).fingerprint() == original

    relabelled = {**TWO_PEOPLE[1], "cases": TWO_PEOPLE[1]["cases"][:1]}
    assert read(tmp_path, TWO_PEOPLE[0], relabelled).fingerprint().hash != original.hash


def test_the_language_comes_from_the_text_unless_given(tmp_path):
    suite = read(tmp_path, *TWO_PEOPLE, history(language="cy"))
    assert [history.language for history in suite.histories] == ["en", "zh", "cy"]


def test_labels_may_be_typed_loosely(tmp_path):
    loose = {"id": 1, "query": "Budget?", "asked_at": "2026-04-01", "evidence": [7], "stale": None, "expect": [3000]}
    messages = [{"id": 7, "role": "user", "content": "3000\u2028yuan"}]
    (case,) = read(tmp_path, {"id": 5, "messages": messages, "cases": [loose]}).histories[0].cases
    assert (case.id, case.evidence, case.stale, case.expect) == ("1", ("7",), (), ("3000",))
    assert case.asked_at == datetime(2026, 4, 1)


@pytest.mark.parametrize(
    ("histories", "complaint"),
    [
        ([], "has no cases"),
        ([{"role": "user", "content": "A log, not a suite"}], "line 1: .*missing required field"),
        ([history(), 7], "line 2"),
        ([history(), history()], "histories have the same id: h1"),
        ([history(cases=[asked("c", "t", "Where?", "m1")] * 2)], "cases have the same id: h1/c"),
        ([history(cases=[asked("c", "t", "Where?", "m9")])], "names the message 'm9', and 0 messages"),
        ([history(messages=[{"id": "m1", "role": "user", "content": "Hi"}] * 2)], "2 messages have that id"),
        ([history(cases=[asked("c", "t", " ", "m1")])], "query"),
        ([history(cases=[asked("c", "t", "Where?", "m1", expect="Leeds")])], "expect"),
        ([history(cases=[asked("c", "t", "Where?", "m1", asked_at="soon")])], "soon"),
        ([history(cases=[{"id": "c", "query": "Where?", "evidance": ["m1"]}])], "evidence"),
    ],
)
def test_a_bad_suite_is_refused_with_the_reason(tmp_path, histories, complaint):
    with pytest.raises(InputError, match=complaint):
        read(tmp_path, *histories)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.jsonl", b"\xff\xfe{"), ("a.jsonl.gz", gzip.compress(b"{}" * 99)[:-12]), ("a.json", b"[" * 100_000)],
    ids=["not UTF-8", "cut off", "nested"],
)
def test_a_damaged_file_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        read_suite([tmp_path / name])


@pytest.mark.parametrize(
    ("selection", "names"),
    [
        (Selection(types=["conflict"]), ["leeds/home", "beijing/home"]),
        (Selection(types=["entity", "off-topic"], languages=["en"]), ["leeds/theft", "leeds/probe"]),
        (Selection(splits=["held-out"]), ["beijing/home", "beijing/cat"]),
        (
            Selection(cases=["beijing", "leeds/home", "probe"]),
            ["leeds/home", "leeds/probe", "beijing/home", "beijing/cat"],
        ),
    ],
)
def test_filters(tmp_path, selection, names):
    chosen = selection.apply(read(tmp_path, *TWO_PEOPLE).histories)
    assert [history.name_of(case) for history in chosen for case in history.cases] == names


@pytest.mark.parametrize(
    ("selection", "complaint"),
    [
        (Selection(types=["entity", "conflcit"]), "'conflcit'. There are: conflict, entity"),
        (Selection(types=["off-topic"], languages=["zh"]), "No case meets"),
    ],
)
def test_a_filter_that_matches_nothing_is_refused(tmp_path, selection, complaint):
    with pytest.raises(InputError, match=complaint):
        selection.apply(read(tmp_path, *TWO_PEOPLE).histories)


def published(tmp_path, *entries):
    (tmp_path / "published.json").write_text(json.dumps(entries, indent=2))
    return read_suite([tmp_path / "published.json"]).histories


def test_locomo_as_published(tmp_path):
    conversation = {
        "speaker_a": "Ana",
        "speaker_b": "Bo",
        "session_1_date_time": "4:05 pm on 2 June, 2023",
        "session_1": [
            {"speaker": "Ana", "dia_id": "D1:1", "text": "I got a kayak."},
            {
                "speaker": "Bo",
                "dia_id": "D1:2",
                "text": "Mine!",
                "img_url": ["x"],
                "blip_caption": "a photo of a canoe",
            },
        ],
        "session_2_date_time": "9:00 am on 9 June, 2023",
    }
    questions = [
        {"question": "When?", "answer": 2023, "evidence": ["D1:01"], "category": 2},
        {"question": "Which boats?", "answer": "Two", "evidence": ["D1:1; D:1:2", "D", "D9:9"], "category": 1},
        {"question": "Bo's kayak?", "adversarial_answer": "Red", "evidence": ["D1:1"], "category": 5},
        {"question": "Is Ana sporty?", "answer": "Yes", "evidence": [], "category": 3},
    ]
    (found,) = published(tmp_path, {"sample_id": "conv-1", "conversation": conversation, "qa": questions})
    assert found.messages[1] == {
        "session": "session_1",
        "id": "D1:2",
        "role": "user",
        "name": "Bo",
        "time": "2023-06-02T16:05:00",
        "content": "Mine! [shares a photo of a canoe]",
    }
    assert [(case.type, case.evidence, case.answer) for case in found.cases] == [
        ("temporal", ("D1:1",), "2023"),
        ("multi-hop", ("D1:1", "D1:2"), "Two"),
    ]


def test_longmemeval_as_published(tmp_path):
    entry = {
        "question_id": "q1",
        "question_type": "multi-session",
        "question": "How many kayaks have I got?",
        "answer": 2,
        "question_date": "2023/06/20 (Tue) 08:30",
        "haystack_session_ids": ["filler", "answer_1"],
        "haystack_dates": ["2023/06/01 (Thu) 10:00", "2023/06/02 (Fri) 16:05"],
        "haystack_sessions": [
            [{"role": "user", "content": "Hello"}],
            [{"role": "user", "content": "Two kayaks", "has_answer": True}, {"role": "assistant", "content": "Nice"}],
        ],
        "answer_session_ids": ["answer_1"],
    }
    found, unanswerable = published(tmp_path, entry, {**entry, "question_id": "q1_abs"})
    (case,) = found.cases
    assert [found.contents()[message] for message in case.evidence] == ["Two kayaks"]
    assert (case.asked_at, case.answer) == (datetime(2023, 6, 20, 8, 30), "2")
    assert found.messages[2]["time"] == "2023-06-02T16:05:00"
    assert unanswerable.cases == []
