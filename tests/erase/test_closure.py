from msgspec.structs import replace

from cmem.erase import closure
from cmem.extract.observation import observe
from cmem.records import Erasure, Feedback, Mark, Point, ProfileEntry, ProfileVersion, Rejection, Replacement, Reply
from cmem.summaries.extractive import session_summary
from tests.support import START, chat, stored

GONE, BESIDE, LATER = stored(chat(["I keep bees.", "How many hives?"], "I keep goats."))
BEES, GOATS = (observe(m, m.content, kind="fact", confidence=1, extractor="local") for m in (GONE, LATER))
REWORDED = session_summary([GONE, BESIDE], [Point("topic", "Their bees", (BESIDE.cite(),))], "claude")
PROFILE = ProfileVersion(user="u1", id="p", entries=(ProfileEntry(BEES.id, BEES.text, None, ()),))
DERIVED = [
    GONE,
    BEES,
    REWORDED,
    replace(REWORDED, id="week", level="week", subject="2026-W10"),
    PROFILE,
    Replacement(user="u1", id="link", old=BEES.id, new=GOATS.id, confidence=1, extractor="local"),
    Feedback(user="u1", id="rollback", target=PROFILE.id, verdict="rollback", time=START),
    Mark(user="u1", id="merge", target=GOATS.id, state="merged", merged_into=BEES.id),
    Rejection(user="u1", id="rejection", message=GONE.key, extractor="local", reason="question"),
    Reply(user="u1", id="reply", session="s2", model="m", body="{}"),
    Reply(user="u1", id="awaited", session="s2", model="m", batch="b"),
]
APART = [
    BESIDE,
    LATER,
    GOATS,
    replace(session_summary([LATER], [Point("topic", "Goats", (LATER.cite(),))], "local"), subject=GONE.session),
    Erasure(user="u1", id=GONE.key, reason="forgotten", time=START),
]


def test_all_that_derives_from_a_message_goes_in_whatever_order_it_comes():
    for records in (DERIVED + APART, (DERIVED + APART)[::-1]):
        assert set(closure(records, [GONE.key])) == set(DERIVED)


def test_what_quotes_an_absent_message_goes():
    assert closure([BEES, GOATS], [GONE.key]) == [BEES]


def test_replies_go_with_a_summary_that_is_all_that_remains_of_a_session():
    reply = Reply(user="u1", id="reply", session=GONE.session, model="m", body="{}")
    assert closure([REWORDED, reply], [BESIDE.key]) == [REWORDED, reply]


def test_ids_that_name_nothing_take_nothing():
    assert closure(DERIVED + APART, ["long gone"]) == []
