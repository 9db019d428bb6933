"""Writing messages in batches, and counting what became of them."""



from cmem.ingest.history import Openings
from cmem.ingest.numbering import Speakers, numbered
from cmem.ingest.report import IngestReport
from cmem.ingest.spool import Spool
from cmem.records import Message
from cmem.store import Store

Identity = tuple[str, str]


class Writer:
    """Holds messages until `flush`, which writes them in one transaction."""

    def __init__(self, store: Store, *, restore: bool = False) -> None:
        self._store, self._restore = store, restore
        self._unwritten: list[Message] = []
        self.report = IngestReport()

    def add_log(self, spool: Spool, speakers: Speakers) -> None:
        starts = {}
        if spool.needs_history:
            openings = Openings(spool.turns(by_time=True))
            with self._store.read() as transaction:
                starts = openings.starts(transaction, self._unwritten)
        self._unwritten += numbered(spool.turns(by_time=True), speakers, starts)
        self.report.secrets += spool.secrets

    def flush(self) -> None:
        batch, self._unwritten = self._unwritten, []
        if not batch:
            return
        with self._store.write() as transaction:
            kept = transaction.insert(batch)[Message]
        self.report.kept += kept
        self.report.known += len(batch) - kept
        self.report.users = sorted({message.user for message in batch})
