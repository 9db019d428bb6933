"""Reading sessions. Nothing here touches the store, so a job can run in any process or on any machine."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from cmem.errors import EncoderError
from cmem.extract.rules import Rules
from cmem.extract.statements import statements
from cmem.records import Depth, Fact, Message, Record, Vectors
from cmem.summaries.extractive import summarise
from cmem.text.encoder import Encoders
from cmem.text.meaning import Sentence, read_sentences
from cmem.text.vectors import encode_records


@dataclass(frozen=True)
class Tools:
    """What to read with. Without `rules` no facts are looked for: the remote model will do that."""

    encoders: Encoders | None
    rules: Rules | None


@dataclass(frozen=True)
class Session:
    """A conversation, with the usable vectors and the facts that the store already has for it."""

    messages: Sequence[Message]
    vectors: Mapping[str, Vectors]
    facts: Sequence[Fact]


@dataclass
class Derived:
    """New records, the messages that were read for them, and what could not be done."""

    sessions: int = 0
    messages: int = 0
    records: list[Record] = field(default_factory=list)
    read: list[Message] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def derive(tools: Tools, sessions: Sequence[Session]) -> Derived:
    """The vectors, facts and summaries of what is pending in these sessions."""
    derived = Derived()
    unencoded = [message for session in sessions for message in session.messages if message.key not in session.vectors]
    try:
        encoded = encode_records(unencoded, tools.encoders) if tools.encoders else []
    except EncoderError as error:
        # The rules still run. These messages stay pending for want of vectors, and are read again with them.
        encoded = []
        derived.failures.append(f"{error} Until then, recall searches by words alone.")
    derived.records += encoded
    fresh = {(vectors.user, vectors.id): vectors for vectors in encoded}
    for session in sessions:
        added = {m.key: fresh[m.user, m.key] for m in session.messages if (m.user, m.key) in fresh}
        pending = [m for m in session.messages if m.extracted < Depth.LOCAL or m.key in added]
        derived.sessions += bool(pending)
        derived.messages += len(pending)
        if unread := [message for message in pending if message.extracted <= Depth.LOCAL]:
            derived.records += _read(tools, session, unread, {**session.vectors, **added})
            derived.read += unread if tools.rules else []
    return derived


def _read(tools: Tools, session: Session, unread: list[Message], vectors: Mapping[str, Vectors]) -> Iterator[Record]:
    sentences: dict[str, list[Sentence]] = {}
    if tools.encoders:
        sentences = {key: read_sentences(entry, tools.encoders) for key, entry in vectors.items()}
    facts: list[Fact] = []
    if tools.rules:
        reading = tools.rules.read(session.messages, {message.key for message in unread})
        yield from reading.rejections
        slotted: defaultdict[str, list[Fact]] = defaultdict(list)
        for fact in reading.facts:
            slotted[fact.citations[0].key].append(fact)
        facts += reading.facts
        for message in unread:
            facts += statements(message, sentences.get(message.key, ()), slotted[message.key])
    yield from facts
    every_fact = {fact.id: fact for fact in (*session.facts, *facts)}
    if summary := summarise(session.messages, sentences, [every_fact[key] for key in sorted(every_fact)]):
        yield summary
