"""Making the vectors that did not travel, or are another encoder's. Nothing else is read again or changed."""

from collections.abc import Collection, Iterator

from cmem.erase.derived import citations
from cmem.progress import Progress
from cmem.records import Fact, Message, Summary
from cmem.store import Store, Transaction, transit
from cmem.store.transit import Key
from cmem.text.encoder import Encoders
from cmem.text.vectors import Encodable, encode_records
from cmem.transfer.grouping import holdings_of

_ENCODABLE: tuple[type[Encodable], ...] = (Message, Fact, Summary)
_RECORDS_A_STEP = 2000


def rebuild_vectors(store: Store, users: Collection[str], encoders: Encoders, progress: Progress) -> Iterator[int]:
    """Yields how many records each stored step encoded. If none needs it, the encoder is not loaded."""
    usable = [model.id for model in encoders.models]
    with store.read() as transaction:
        lacking = {kind: transit.unencoded(transaction, kind, users, usable) for kind in _ENCODABLE}
    done, total = 0, sum(map(len, lacking.values()))
    for kind, keys in lacking.items():
        for start in range(0, len(keys), _RECORDS_A_STEP):
            step = keys[start : start + _RECORDS_A_STEP]
            with store.claim({user for user, _ in step}):
                with store.read() as transaction:
                    records = _searched(transaction, kind, step)
                if fresh := encode_records(records, encoders):
                    with store.write() as transaction:
                        transaction.replace(fresh)
            done += len(step)
            progress(done, total)
            yield len(fresh)


def _searched(transaction: Transaction, kind: type[Encodable], keys: list[Key]) -> list[Encodable]:
    """Of these records, the ones that recall finds by their own vectors."""
    records = transit.find(transaction, kind, keys)
    if kind is Message:
        return records
    cited = {(record.user, citation.key) for record in records for citation in citations(record)}
    everyone = holdings_of([*records, *transit.find(transaction, Message, cited)])
    return [record for holdings in everyone for record in holdings.standalone()]
