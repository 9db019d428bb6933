"""The order in which things were said, which is never the order in which they were stored."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta
from itertools import groupby

from cmem.records import OWNER, Fact, Message

SESSION_GAP = timedelta(minutes=30)


def said_order(said: Message | Fact) -> tuple[float, str, int]:
    """A sort key that is the same in every store. What is undated comes first, log by log."""
    return said.time.timestamp() if said.time else float("-inf"), said.log, said.place


def precedes(first: Message | Fact, second: Message | Fact) -> bool:
    """Whether `first` is known to have been said before `second`. Two undated logs have no order."""
    if first.time and second.time and first.time != second.time:
        return first.time < second.time
    return first.log == second.log and first.place < second.place


def speaker(message: Message) -> str:
    """The entity that "I" means in a person's message."""
    return OWNER if message.by_owner or not message.name else message.name


def sessions(messages: Iterable[Message]) -> list[list[Message]]:
    """One user's messages as conversations, oldest first, each in the order of its log.

    Logs reuse session names, so the parts of one name that came from different logs are joined only where one
    takes up as the other leaves off, as when an application adds each exchange by itself.
    """
    runs: defaultdict[str, list[list[Message]]] = defaultdict(list)
    in_log_order = sorted(messages, key=lambda message: (message.session, message.log, message.place, message.key))
    for (name, _), run in groupby(in_log_order, key=lambda message: (message.session, message.log)):
        runs[name].append(list(run))
    joined: list[list[Message]] = []
    for parts in runs.values():
        first, *rest = sorted(parts, key=lambda part: said_order(part[0]))
        joined.append(first)
        for part in rest:
            ended, resumed = joined[-1][-1].time, part[0].time
            if ended and resumed and resumed - ended <= SESSION_GAP:
                joined[-1].extend(part)
            else:
                joined.append(part)
    return sorted(joined, key=lambda session: (said_order(session[0]), session[0].key))
