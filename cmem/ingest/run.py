"""One run of ingest over files: what cannot be read is reported, and the rest is stored."""

import os
from collections import Counter
from collections.abc import Sequence
from datetime import tzinfo
from importlib.metadata import version
from pathlib import Path

from cmem.errors import InputError
from cmem.ingest.loading import Loaded, load
from cmem.ingest.numbering import Speakers, placed_by_time
from cmem.ingest.receipts import Tally, standing_receipts, tally_for
from cmem.ingest.report import LISTED_PROBLEMS, IngestReport, LogReport, Skipped
from cmem.ingest.writer import Writer
from cmem.progress import Progress
from cmem.readers.columns import plain
from cmem.readers.formats import check_options
from cmem.readers.reader import ReadOptions
from cmem.readers.sources import READ_ERRORS, STANDARD_INPUT, Source, explained, files_under, shown, sources_in
from cmem.readers.turn import NotALogError
from cmem.records import Receipt
from cmem.store import Store

_LISTED_NAMES = 8
# Side files are no news, unless they have the name of something that is usually a log.
_LOG_SUFFIXES = (".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx", ".parquet", "MyActivity.html")


class Ingest:
    """Each file is read to its end, then stored in batches. Progress is in bytes on disk."""

    def __init__(
        self,
        store: Store,
        options: ReadOptions,
        *,
        zone: tzinfo,
        owner: str | None,
        restore: bool,
        dry_run: bool,
        progress: Progress,
    ) -> None:
        check_options(options)
        self._store, self._options, self._zone, self._owner, self._restore = store, options, zone, owner, restore
        self._writer = Writer(store, owner=owner, restore=restore, dry_run=dry_run)
        self._report = self._writer.report
        self._ignored: Counter[str] = Counter()
        self._people: set[str] = set()
        self._ownerless = self._owner_spoke = False
        self._progress, self._done, self._total = progress, 0.0, 0

    def run(self, paths: Sequence[Path]) -> IngestReport:
        for path in paths:
            if str(path) != STANDARD_INPUT and not os.path.exists(path):  # noqa: PTH110 (false for any unusable path)
                raise InputError(f"There is no file or folder {shown(path)}.")
        settings = version("cmem"), self._options, str(self._zone), self._owner
        files = {
            path: [(file, tally_for(file, self._options.user, settings)) for file in files_under(path)]
            for path in paths
        }
        tallies = [tally for listed in files.values() for _, tally in listed]
        self._total = sum(tally.size for tally in tallies)
        with self._store.read() as transaction:
            standing = {} if self._restore else standing_receipts(transaction, tallies)
        for path, listed in files.items():
            found = self._found()
            for file, tally in listed:
                if tally.id in standing:
                    self._pass_over(standing[tally.id], tally)
                else:
                    self._read_file(file, tally, named=file == path)
            if self._found() == found:
                self._skip(Skipped(shown(path), None, "it holds no chat log in any format that cmem reads"))
        self._writer.flush()
        return self._closed()

    def _found(self) -> int:
        return len(self._report.logs) + self._report.unchanged_files + self._report.skipped

    def _pass_over(self, receipts: list[Receipt], tally: Tally) -> None:
        self._report.unchanged_files += 1
        self._report.known += receipts[0].known
        self._report.forgotten += receipts[0].forgotten
        self._writer.users.update(receipt.user for receipt in receipts)
        self._done += tally.size
        self._tick(0)

    def _read_file(self, file: Path, tally: Tally, *, named: bool) -> None:
        done, skipped = self._done, self._report.skipped
        try:
            for source in sources_in(file):
                self._read_source(source, tally, named=named and source.name == shown(file))
                self._done += source.share * tally.size
        except READ_ERRORS as error:
            self._skip(Skipped(shown(file), None, explained(error)))
        tally.whole &= self._report.skipped == skipped
        self._writer.finish_file(tally)
        self._done = done + tally.size
        self._tick(0)

    def _read_source(self, source: Source, tally: Tally, *, named: bool) -> None:
        half = source.share * tally.size / 2
        try:
            with load(source, self._options, self._zone, lambda fraction: self._tick(half * fraction)) as log:
                self._note(log)
                tally.whole &= not log.reading.warnings
                self._store_log(log, tally, half)
        except NotALogError as error:
            if named:
                self._skip(Skipped(source.name, None, str(error)))
                return
            self._ignored["files that are not chat logs"] += 1
            if source.name.endswith(_LOG_SUFFIXES) and source.size:
                self._report.warnings.append(f"{source.name} was not read: {error}.")
        except READ_ERRORS as error:
            self._skip(Skipped(source.name, None, explained(error)))

    def _store_log(self, log: Loaded, tally: Tally, half: float) -> None:
        spool, reader = log.spool, log.reader
        speakers = Speakers(self._owner, {} if reader.messenger else spool.people)
        messages = self._writer.messages_of(spool, speakers, by_time=reader.by_time, log_a_session=reader.log_a_session)
        if reader.spans_files:
            messages = map(placed_by_time, messages)
        voices = set()
        for number, message in enumerate(messages, 1):
            self._writer.add(message, tally)
            if message.role == "user":
                voices.add(message.by_owner)
            if self._writer.full:
                self._writer.flush()
                self._tick(half + half * number / len(spool))
        self._people.update(*spool.people.values())
        self._ownerless |= voices == {False}
        self._owner_spoke |= True in voices and bool(spool.people)

    def _note(self, log: Loaded) -> None:
        reading, name = log.reading, log.reading.source.name
        self._report.logs.append(
            LogReport(file=name, format=log.reader.name, messages=len(log.spool), columns=reading.columns)
        )
        self._report.warnings += [f"{name}: {warning}." for warning in reading.warnings]
        self._ignored += reading.ignored
        for problem in log.problems:
            self._skip(problem)
        self._report.skipped += log.skipped - len(log.problems)

    def _skip(self, problem: Skipped) -> None:
        self._report.skipped += 1
        if len(self._report.problems) < LISTED_PROBLEMS:
            self._report.problems.append(problem)

    def _tick(self, within_source: float) -> None:
        self._progress(int(self._done + within_source), self._total or None)

    def _closed(self) -> IngestReport:
        report = self._report
        if report.skipped and not report.kept + report.known + report.forgotten:
            more = [f"and {report.skipped - _LISTED_NAMES:,} more"] if report.skipped > _LISTED_NAMES else []
            raise InputError("\n  ".join(["Nothing was stored.", *map(str, report.problems[:_LISTED_NAMES]), *more]))
        if self._ownerless and not self._owner_spoke:
            names = ", ".join(sorted(self._people)[:_LISTED_NAMES]) + ", …" * (len(self._people) > _LISTED_NAMES)
            said = f"Nobody called {self._owner} speaks." if self._owner else "No speaker is known to be the user."
            report.warnings.append(f"{said} Run this again with --owner and one of: {names}.")
        if report.logs and not report.kept + report.known + report.forgotten:
            report.warnings.append("The logs hold nothing that a person or an assistant said.")
        report.warnings += _look_alikes(self._writer.users)
        report.users, report.ignored = sorted(self._writer.users), dict(self._ignored)
        return report


def _look_alikes(users: set[str]) -> list[str]:
    """Names are never merged on a guess, but a slip of the shift key is worth pointing out."""
    first: dict[str, str] = {}
    pairs = [(other, user) for user in sorted(users) if (other := first.setdefault(plain(user), user)) != user]
    return [f'The users "{one}" and "{other}" look alike, and were kept apart.' for one, other in pairs[:_LISTED_NAMES]]
