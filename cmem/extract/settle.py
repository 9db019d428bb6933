"""The conclusions that rest on all of a user's records, drawn again whenever those change."""

from collections.abc import Collection, Iterable

from cmem.holdings import Holdings, load_holdings
from cmem.reconcile.change import relinked
from cmem.reconcile.profile import derive_profile
from cmem.records import Depth, Fact, Message, ProfileVersion, Record, Replacement, Summary, Vectors
from cmem.store import Store
from cmem.summaries.chain import rechain
from cmem.text.encoder import Encoders
from cmem.text.vectors import encode_records


def settle(
    store: Store,
    users: Collection[str],
    encoders: Encoders | None,
    finished: Iterable[Message] = (),
    depth: Depth = Depth.LOCAL,
) -> None:
    """Find what outdates what, chain the summaries and write each profile. Hold the users' claim.

    The `finished` messages are marked as read in the same transaction. Leave one of each user's until now, and a
    crash before this point leaves that user pending.
    """
    with store.read() as transaction:
        everyone = load_holdings(transaction, users)
    conclusions = [_conclude(holdings, encoders) for holdings in everyone]
    with store.write() as transaction:
        transaction.remove(record for removed, _ in conclusions for record in removed)
        transaction.insert(record for _, added in conclusions for record in added)
        transaction.mark_extracted(finished, depth)


def encode_standalone(store: Store, user: str, encoders: Encoders) -> int:
    """Give vectors to the facts and summaries that no stored message leads to. Returns how many lacked them."""
    with store.claim([user]):
        with store.read() as transaction:
            (holdings,) = load_holdings(transaction, [user], (Message, Vectors, Fact, Summary))
        usable = {model.id for model in encoders.models}
        foreign = [vectors for vectors in holdings.of(Vectors).values() if vectors.encoder not in usable]
        encoded = {vectors.id for vectors in holdings.of(Vectors).values() if vectors.encoder in usable}
        fresh = encode_records((record for record in holdings.standalone() if record.id not in encoded), encoders)
        with store.write() as transaction:
            transaction.remove(vectors for vectors in foreign if vectors.id not in holdings.of(Message))
            transaction.insert(fresh)
    return len(fresh)


def _conclude(holdings: Holdings, encoders: Encoders | None) -> tuple[list[Record], list[Record]]:
    """The records to remove, and those to add."""
    known = holdings.of(Replacement)
    links = {link.id: link for link in relinked(holdings, encoders)} if encoders else known
    rechained = rechain(holdings.of(Summary).values())
    added: list[Record] = [*(links[key] for key in links.keys() - known.keys()), *rechained]
    linked = (
        holdings
        if links.keys() == known.keys()
        else Holdings(holdings.user, {**holdings.tables, Replacement: {**links}})
    )
    profile = derive_profile(holdings.user, linked.ledger, holdings.active)
    if profile and profile.id not in holdings.of(ProfileVersion):
        added.append(profile)
    return [*(known[key] for key in known.keys() - links.keys()), *rechained], added
