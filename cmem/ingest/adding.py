"""Storing the messages that an application hands over."""

from collections.abc import Iterable, Mapping
from datetime import tzinfo
from typing import Any

from cmem.errors import InputError
from cmem.ingest.numbering import Speakers
from cmem.ingest.receipts import Tally
from cmem.ingest.report import IngestReport
from cmem.ingest.spool import Spool
from cmem.ingest.writer import Writer
from cmem.readers.fields import message_turn
from cmem.readers.times import UndecidedOrderError
from cmem.readers.turn import BadRecord
from cmem.store import Store


def add_messages(
    store: Store, messages: Iterable[Mapping[str, Any]], *, user: str, zone: tzinfo, owner: str | None, restore: bool
) -> IngestReport:
    """Store all of the messages in one transaction or, if one of them is bad, none."""
    if isinstance(messages, Mapping | str | bytes):
        raise InputError('Give a list of messages, such as [{"role": "user", "content": "Hello"}].')
    writer = Writer(store, owner=owner, restore=restore)
    with Spool(user, zone) as spool:
        for number, message in enumerate(messages, 1):
            try:
                if (turn := message_turn(message)) and turn.content:
                    spool.add(turn)
            except BadRecord as error:
                raise InputError(f"Nothing was stored, because of message {number}: {error}.") from None
            except UndecidedOrderError:
                raise InputError(
                    f"Nothing was stored, because of message {number}: its time is not ISO 8601."
                ) from None
        tally = Tally()
        for record in writer.messages_of(spool, Speakers(owner, spool.people), by_time=True):
            writer.add(record, tally)
    writer.flush()
    writer.report.users = sorted(tally.users)
    return writer.report
