"""The one way in which every extractor makes a fact."""

from collections.abc import Iterable
from datetime import UTC, datetime, time

from cmem.conversation import speaker
from cmem.records import Citation, Fact, FactKind, Message, content_id
from cmem.text.dates import find_dates

_IMPORTANCE: dict[FactKind, float] = {"preference": 0.6, "project": 0.6, "fact": 0.5, "task": 0.5}


def observe(
    message: Message,
    quote: str,
    *,
    kind: FactKind,
    text: str | None = None,
    entity: str | None = None,
    attribute: str | None = None,
    value: str | None = None,
    exclusive: bool = False,
    negated: bool = False,
    confidence: float,
    importance: float | None = None,
    extractor: str,
    rule: str | None = None,
    also_cites: Iterable[Citation] = (),
) -> Fact:
    """The fact that `quote`, a verbatim part of `message`, states. Unless told otherwise it is about the speaker.

    Its id depends on what was found and where, so finding it again, by any extractor, adds nothing.
    """
    entity, value = entity or speaker(message), value or quote
    dates = find_dates(quote, message.time)
    last_day = max((mention.last for mention in dates), default=None)
    expires = None
    # A day already past is the task's background ("follow up on yesterday's call"), not its deadline.
    if kind == "task" and not negated and last_day and not (message.time and last_day < message.time.date()):
        expires = datetime.combine(last_day, time(23, 59, 59), message.time.tzinfo if message.time else UTC)
    return Fact(
        user=message.user,
        id=content_id(message.key, quote, kind, entity, attribute, value, negated),
        kind=kind,
        entity=entity,
        attribute=attribute,
        value=value,
        text=text or quote,
        exclusive=exclusive,
        negated=negated,
        confidence=confidence,
        importance=_IMPORTANCE[kind] if importance is None else importance,
        role=message.role,
        time=message.time,
        log=message.log,
        place=message.place,
        valid_from=min((mention.first for mention in dates), default=None),
        valid_until=last_day,
        expires=expires,
        extractor=extractor,
        rule=rule,
        citations=(message.cite(quote), *also_cites),
    )
