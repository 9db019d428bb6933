"""What is wrong with one user's records, and what would mend it. Nothing here touches the store."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from cmem.erase import closure
from cmem.erase.derived import citations
from cmem.erase.rebuild import changed, missing_summaries
from cmem.health.report import Check, Problem
from cmem.holdings import Holdings
from cmem.reconcile.profile import derive_profile
from cmem.records import Citation, Depth, Erasure, Fact, Message, ProfileVersion, Record, Summary, Vectors, identity
from cmem.summaries.chain import rechain
from cmem.text.encoder import Encoders
from cmem.text.vectors import Encodable


@dataclass
class Finding:
    """A problem, and the records to `drop`, to `write` and to `encode` so that it is one no more."""

    problem: Problem
    drop: Sequence[Record] = ()
    write: Sequence[Record] = ()
    encode: Sequence[Encodable] = ()


class Examination:
    """The checks of one user. Each sees the records as the mending of the one before would leave them.

    `widths` is the size of a vector, for each encoder that could be loaded.
    """

    def __init__(self, user: str, records: list[Record], encoders: Encoders | None, widths: Mapping[str, int]) -> None:
        self._user, self._records, self._encoders, self._widths = user, records, encoders, widths
        self._holdings = changed(Holdings(user, {}), add=records)

    def findings(self) -> Iterator[Finding]:
        checks = (self._doubled, self._forgotten, self._unresolved, self._unsound, self._unencoded, self._unsettled)
        for check in checks:
            if (finding := check()).problem.ids:
                yield finding
                self._holdings = changed(self._holdings, drop=finding.drop, add=finding.write)

    def _doubled(self) -> Finding:
        copies = Counter((type(record), identity(record)) for record in self._records)
        doubled = [self._holdings.tables[kind][key] for (kind, key), number in copies.items() if number > 1]
        return Finding(self._problem("duplicates", "Records stored twice", doubled), write=doubled)

    def _forgotten(self) -> Finding:
        marked = {key for key, mark in self._holdings.of(Erasure).items() if mark.reason == "forgotten"}
        lingering = closure(self._records, marked) if marked else []
        return Finding(self._problem("erasures", "Records of what was forgotten", lingering), drop=lingering)

    def _unresolved(self) -> Finding:
        """Such a record may be the last copy of what was said, so it is not the doctor's to delete."""
        held = (record for table in self._holdings.tables.values() for record in table.values())
        broken = [record for record in held if not all(map(self._resolves, citations(record)))]
        problem = self._problem("citations", "Records that quote a message which is missing or differs", broken)
        problem.remedy = "Import an export that has the messages, or erase them with `cmem forget --fact ID`."
        return Finding(problem)

    def _resolves(self, citation: Citation) -> bool:
        if message := self._holdings.of(Message).get(citation.key):
            return citation.quote in message.content
        return citation.key in self._holdings.of(Erasure)

    def _unsound(self) -> Finding:
        holdings = self._holdings
        texts = {key: message.content for key, message in holdings.of(Message).items()}
        texts |= {key: fact.text for key, fact in holdings.of(Fact).items()}
        texts |= {key: summary.text for key, summary in holdings.of(Summary).items()}
        unsound = [entry for entry in holdings.of(Vectors).values() if not self._fits(entry, texts.get(entry.id))]
        return Finding(self._problem("vectors", "Vectors that match no text", unsound), drop=unsound)

    def _fits(self, entry: Vectors, text: str | None) -> bool:
        if text is None or not all(0 <= start <= end <= len(text) for start, end in entry.spans):
            return False
        width = self._widths.get(entry.encoder, len(entry.data) // (len(entry.spans) or 1))
        return len(entry.data) == width * len(entry.spans)

    def _unencoded(self) -> Finding:
        holdings = self._holdings
        usable = {model.id for model in self._encoders.models} if self._encoders else set()
        encoded = {key for key, entry in holdings.of(Vectors).items() if entry.encoder in usable}
        read = [message for message in holdings.of(Message).values() if message.extracted]
        due: list[Encodable] = [*read, *holdings.standalone()] if usable else []
        lacking = [record for record in due if identity(record) not in encoded]
        return Finding(self._problem("vectors", "Texts without vectors from this encoder", lacking), encode=lacking)

    def _unsettled(self) -> Finding:
        """While anything is pending, these are extraction's to bring up to date."""
        holdings, due = self._holdings, list[Record]()
        if all(message.extracted for message in holdings.of(Message).values()):
            summaries = holdings.of(Summary)
            # Notes imported from other systems count as read more deeply, and never had summaries.
            names = {m.session for m in holdings.of(Message).values() if m.extracted == Depth.LOCAL}
            names -= {summary.subject for summary in summaries.values()}
            fresh = {each.id: each for each in missing_summaries(holdings, names, holdings.of(Vectors), self._encoders)}
            due += (fresh | {each.id: each for each in rechain((summaries | fresh).values())}).values()
            profile = derive_profile(self._user, holdings.ledger, holdings.active)
            due += [profile] if profile and profile.id not in holdings.of(ProfileVersion) else []
        return Finding(self._problem("conclusions", "Summaries or profiles missing or out of order", due), write=due)

    def _problem(self, check: Check, what: str, records: Sequence[Record]) -> Problem:
        return Problem(check=check, user=self._user, what=what, ids=sorted(set(map(identity, records))))
