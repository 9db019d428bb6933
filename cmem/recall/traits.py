"""What a document's wording shows, whatever the query."""

from math import nan

from cmem.records import Message
from cmem.text import cues
from cmem.text.dates import find_dates, has_time_word
from cmem.text.numbers import find_numbers
from cmem.text.vectors import Encodable, text_of

TRAITS = (*cues.OF_MESSAGES, "has_number", "has_time", "first_day", "last_day")

_OPENING_CHARACTERS = 600


def opening(document: Encodable) -> str:
    """Enough to judge by, so that a very long message costs no more than another."""
    return text_of(document)[:_OPENING_CHARACTERS]


def traits_of(document: Encodable) -> tuple[float, ...]:
    text = opening(document)
    dates = find_dates(text, document.time) if isinstance(document, Message) else []
    return (
        *cues.found_in(text, cues.OF_MESSAGES).values(),
        float(bool(find_numbers(text))),
        float(bool(dates) or has_time_word(text)),
        min((mention.first.toordinal() for mention in dates), default=nan),
        max((mention.last.toordinal() for mention in dates), default=nan),
    )
