"""Reading one file to its end, into a spool."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import tzinfo

from cmem.ingest.report import LISTED_PROBLEMS, Skipped
from cmem.ingest.spool import Spool
from cmem.readers.formats import Log, open_log
from cmem.readers.lines import UnfinishedLine
from cmem.readers.reader import Reader, Reading, ReadOptions
from cmem.readers.sources import Source
from cmem.readers.times import DateOrder, Dates
from cmem.readers.turn import BadRecord
from cmem.records import DEFAULT_USER

_TURNS_A_TICK = 1000

Tick = Callable[[float], None]


@dataclass
class Loaded:
    """A file's good turns, and an account of the rest."""

    reader: Reader
    spool: Spool
    problems: list[Skipped] = field(default_factory=list)
    skipped: int = 0

    @property
    def reading(self) -> Reading:
        return self.reader.reading


@contextmanager
def load(source: Source, options: ReadOptions, zone: tzinfo, tick: Tick) -> Iterator[Loaded]:
    """A file whose first dates could be read either way is read again, once its later ones have settled which."""
    order: DateOrder | None = options.date_order
    while True:
        reading = Reading(source, options, Dates(order))
        with Spool(options.user or DEFAULT_USER, zone) as spool:
            with open_log(reading) as log:
                loaded = _spooled(log, spool, tick)
            if not (order := reading.dates.settled()):
                yield loaded
                return


def _spooled(log: Log, spool: Spool, tick: Tick) -> Loaded:
    loaded = Loaded(log.reader, spool)
    for number, (line, turn) in enumerate(log.turns(), 1):
        try:
            if isinstance(turn, BadRecord):
                raise turn
            if turn.content:
                spool.add(turn)
        except UnfinishedLine:
            loaded.reading.warn(f"line {line} is unfinished, and will be read once it has been written")
        except BadRecord as error:
            loaded.skipped += 1
            if loaded.skipped <= LISTED_PROBLEMS:
                loaded.problems.append(Skipped(loaded.reading.source.name, line, str(error)))
        if number % _TURNS_A_TICK == 0:
            tick(log.fraction())
    return loaded
