"""A session's summary, in its own words."""

from collections.abc import Mapping, Sequence

from cmem.records import Fact, Message, Point, Summary, content_id
from cmem.summaries.candidates import candidates
from cmem.summaries.revisions import standing, without_outdated
from cmem.summaries.selection import select
from cmem.summaries.wording import summary_text
from cmem.text.meaning import Sentence

_PIECE_MESSAGES = 24


def summarise(
    session: Sequence[Message], sentences: Mapping[str, Sequence[Sentence]], facts: Sequence[Fact]
) -> Summary | None:
    """The session's topics, conclusions, to-dos and attitudes, each quoted and cited. None if it is all small talk.

    `sentences` are by message key, and may be missing; `facts` are those found in this session.
    """
    statements = list(without_outdated(standing(candidates(session, sentences, facts)), facts))
    points = select(statements, lambda statement: statement.turn // _PIECE_MESSAGES)
    return session_summary(session, points, "local") if points else None


def session_summary(session: Sequence[Message], points: Sequence[Point], extractor: str) -> Summary:
    """The record of a session's points, whoever chose them."""
    times = [message.time for message in session if message.time]
    return Summary(
        user=session[0].user,
        id=summary_id(session),
        level="session",
        subject=session[0].session,
        started=min(times, default=None),
        ended=max(times, default=None),
        messages=len(session),
        text=summary_text(points),
        points=tuple(points),
        extractor=extractor,
    )


def summary_id(session: Sequence[Message]) -> str:
    """The id of a session's summary, which stays the same as the session grows."""
    return content_id("summary", session[0].key)
