"""Summaries written by the model: checked, asked for twice more, and then in the source's own words."""

import pytest

from cmem.records import Summary, Vectors
from tests.claude.script import document, id_of, is_for_summary, nothing, records
from tests.fake_claude import Answer
from tests.support import chat

CHINESE = "决定部署在 3 台机器上，不用 K8s。"
ENGLISH = "We decided that Priya ships 40 units on 6 March, and we won't use couriers."


def writes(quote, *attempts, seen_in=None):
    """A model whose one conclusion is each of `attempts` in turn, and then the last again."""
    remaining = list(attempts)

    def respond(request):
        message = id_of(request, seen_in or quote)
        if not (message and is_for_summary(request)):
            return nothing(request)
        text = remaining.pop(0) if len(remaining) > 1 else remaining[0]
        return {"points": [{"section": "Conclusion", "text": text, "sources": [{"message": message, "quote": quote}]}]}

    return respond


def points(memory):
    return [(summary.extractor, point.text) for summary in records(memory, Summary) for point in summary.points]


def test_only_when_asked_does_the_model_replace_the_extractive_summary(open_memory, claude):
    claude.respond = writes(CHINESE, "部署在 3 台机器上，不用 K8s")
    with open_memory(vectors=True) as memory:
        memory.add(chat("We decided to meet on Friday.", CHINESE, "haha"))
        memory.extract(extractor="claude")
        before = {summary.subject: summary for summary in records(memory, Summary)}
        assert not any(map(is_for_summary, claude.requests))

        report = memory.extract(model_summaries=True)
        (written,) = (summary for summary in records(memory, Summary) if summary.extractor == "claude")
        assert (report.summaries, report.usage.requests) == (1, 2)
        assert (written.id, written.previous) == (before["s2"].id, before["s1"].id)
        assert written.text == "结论：部署在 3 台机器上，不用 K8s"
        assert written.id in {vectors.id for vectors in records(memory, Vectors)}
        assert memory.extract(model_summaries=True).usage.requests == 0


@pytest.mark.parametrize(
    ("said", "quote", "wrong"),
    [
        (CHINESE, CHINESE, "部署在 5 台机器上"),
        (CHINESE, "K8s", "使用 K8s"),
        (CHINESE, CHINESE, "Deploy on 3 machines, without K8s"),
        (ENGLISH, ENGLISH, "Priya ships 40 units on 9 March"),
        (ENGLISH, ENGLISH, "Shipping falls to Maria"),
        (ENGLISH, "use couriers", "They will use couriers"),
    ],
)
def test_after_two_retries_the_sources_own_sentence_stands(memory, claude, said, quote, wrong):
    memory.add(chat(said))
    claude.respond = writes(quote, wrong)
    assert memory.extract(model_summaries=True).failures == []
    assert (len(claude.requests), points(memory)) == (3, [("claude", said)])


@pytest.mark.parametrize("batch", [False, True])
def test_a_retry_says_what_was_wrong_and_its_mended_line_is_kept(memory, claude, batch):
    memory.add(chat(ENGLISH))
    claude.respond = writes(ENGLISH, "Priya ships 50 units", "Priya ships 40 units")
    memory.extract(model_summaries=True, batch=batch)
    _, retry = claude.requests
    assert document(retry)["rejected"] == [{"text": "Priya ships 50 units", "reason": "a number is not in the source"}]
    assert points(memory) == [("claude", "Priya ships 40 units")]


def test_a_line_with_no_source_is_dropped(memory, claude):
    memory.add(chat(ENGLISH))
    claude.respond = writes("We chose rail.", "Rail was chosen", seen_in=ENGLISH)
    memory.extract(model_summaries=True)
    assert points(memory) == [("local", ENGLISH)]


def test_a_refusal_is_reported_and_leaves_the_extractive_summary_until_the_next_run(memory, claude):
    memory.add(chat(ENGLISH))
    claude.queue(Answer("", stop_reason="refusal"))
    claude.respond = writes(ENGLISH, "Priya ships 40 units")
    assert "refused" in memory.extract(model_summaries=True).failures[0]
    assert points(memory) == [("local", ENGLISH)]
    memory.extract(model_summaries=True)
    assert points(memory) == [("claude", "Priya ships 40 units")]


def test_a_long_session_is_merged_without_repeats_and_pays_only_for_its_growth(memory, claude):
    messages = chat([ENGLISH, "There is a good deal to say about that. " * 100] * 6)
    claude.respond = writes(ENGLISH, "Priya ships 40 units")
    memory.add(messages[:-2])
    assert memory.extract(model_summaries=True).usage.requests == 3
    memory.add(messages)
    assert memory.extract(model_summaries=True).usage.requests == 1
    assert points(memory) == [("claude", "Priya ships 40 units")]
    assert records(memory, Summary)[0].messages == 12
