"""What a store holds, and what extraction has made of it."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime

import msgspec

from cmem.holdings import load_holdings
from cmem.records import (
    Depth,
    Erasure,
    Fact,
    Feedback,
    Mark,
    Message,
    ProfileVersion,
    Record,
    Replacement,
    Summary,
    Vectors,
)
from cmem.store import Store, Transaction, counts
from cmem.store.duck import files_of
from cmem.store.pending import PendingSession, pending_sessions
from cmem.store.sizes import in_groups
from cmem.text.encoder import Encoders

_FIELD = "field."


class UserStats(msgspec.Struct, frozen=True):
    """`pending` counts messages."""

    user: str
    sessions: int
    messages: int
    facts: int
    pending: int


class Pending(msgspec.Struct, frozen=True):
    """What `extract` has yet to read or encode, and the requests that wait in the model's batches."""

    sessions: int
    messages: int
    batch_requests: int


class Rejected(msgspec.Struct, frozen=True):
    extractor: str
    reason: str
    count: int


class ModelUse(msgspec.Struct, frozen=True):
    """The remote model's cached replies, and the tokens that they took."""

    replies: int
    input_tokens: int
    output_tokens: int


class Stats(msgspec.Struct, kw_only=True):
    """Each mapping counts by its keys, largest first. `fields` has every configured field, even if it never fired."""

    location: str
    size_bytes: int | None
    users: list[UserStats]
    sessions: int
    messages: int
    facts: int
    facts_by_status: dict[str, int] = {}
    facts_by_kind: dict[str, int]
    facts_by_extractor: dict[str, int]
    summaries: dict[str, int]
    profile_versions: int
    vectors: dict[str, int]
    feedback: dict[str, int]
    marks: dict[str, int]
    erasures: dict[str, int]
    pending: Pending
    rules: dict[str, int]
    fields: dict[str, int]
    rejected: list[Rejected]
    model: ModelUse


def gather(
    store: Store, user: str | None, encoders: Encoders | None, fields: Collection[str], now: datetime | None
) -> Stats:
    """Facts expire against `now`, else against each user's latest activity."""
    encoder_ids = [model.id for model in encoders.models] if encoders else []
    with store.read() as transaction:
        stats = _counted(transaction, store.location, None if user is None else [user], encoder_ids, fields)
    stats.facts_by_status = _ranked(Counter(_statuses(store, [each for each in stats.users if each.facts], now)))
    return stats


def _counted(
    transaction: Transaction, location: str, users: list[str] | None, encoders: list[str], fields: Collection[str]
) -> Stats:
    def by(kind: type[Record], column: str) -> dict[str, int]:
        return _ranked(counts.counts_by(transaction, kind, users, column))

    pending = pending_sessions(transaction, users, Depth.LOCAL, encoders)
    each_user = _by_user(transaction, users, pending)
    fired = by(Fact, "rule")
    own_fields = {rule.removeprefix(_FIELD): number for rule, number in fired.items() if rule.startswith(_FIELD)}
    rejected = [Rejected(*row) for row in counts.rejection_counts(transaction, users)]
    replies, awaited, input_tokens, output_tokens = counts.reply_totals(transaction, users)
    return Stats(
        location=location,
        size_bytes=sum(path.stat().st_size for path in files_of(location) if path.is_file()) or None,
        users=each_user,
        sessions=sum(each.sessions for each in each_user),
        messages=sum(each.messages for each in each_user),
        facts=sum(each.facts for each in each_user),
        facts_by_kind=by(Fact, "kind"),
        facts_by_extractor=by(Fact, "extractor"),
        summaries=by(Summary, "level"),
        profile_versions=sum(by(ProfileVersion, "user").values()),
        vectors=by(Vectors, "encoder"),
        feedback=by(Feedback, "verdict"),
        marks=by(Mark, "state"),
        erasures=by(Erasure, "reason"),
        pending=Pending(len(pending), sum(session.messages for session in pending), awaited),
        rules={rule: number for rule, number in fired.items() if not rule.startswith(_FIELD)},
        fields=_ranked(dict.fromkeys(fields, 0) | own_fields),
        rejected=sorted(rejected, key=lambda each: (-each.count, each.extractor, each.reason)),
        model=ModelUse(replies, input_tokens, output_tokens),
    )


def _by_user(transaction: Transaction, users: list[str] | None, pending: list[PendingSession]) -> list[UserStats]:
    """A forgotten user, of whom only marks are left, is not among them."""
    messages, facts, summaries = (counts.counts_by(transaction, k, users, "user") for k in (Message, Fact, Summary))
    sessions, waiting = counts.session_counts(transaction, users), Counter[str]()
    for session in pending:
        waiting[session.user] += session.messages
    return [
        UserStats(user, sessions.get(user, 0), messages[user], facts[user], waiting[user])
        for user in sorted({*messages, *facts, *summaries})
    ]


def _statuses(store: Store, users: Iterable[UserStats], now: datetime | None) -> Iterator[str]:
    """Status is derived, so this part reads the records, a few users at a time."""
    for group in in_groups((each.user, each.messages + each.facts) for each in users):
        with store.read() as transaction:
            everyone = load_holdings(transaction, group, (Message, Fact, Summary, Replacement, Feedback, Mark))
        for each in everyone:
            yield from (each.ledger.status(key, now or each.active, each.active) for key in each.ledger.facts)


def _ranked(counted: Mapping[str, int]) -> dict[str, int]:
    """Largest first, and without the count of nulls."""
    named = [(name, number) for name, number in counted.items() if name is not None]
    return dict(sorted(named, key=lambda entry: (-entry[1], entry[0])))
