"""Facts as a person sees them: with their derived state."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Literal, get_args

import msgspec

from cmem.curate.lookup import check_choice, resolve
from cmem.holdings import Holdings
from cmem.records import Citation, Fact, FactKind, Status
from cmem.text.terms import normalise, terms

StatusFilter = Literal[Status, "all"]


class FactView(msgspec.Struct, frozen=True, kw_only=True):
    """A fact and its state. `replaced_by` is the id of the fact that outdated it."""

    id: str
    kind: FactKind
    entity: str
    attribute: str | None
    value: str
    text: str
    status: Status
    pinned: bool
    replaced_by: str | None
    confidence: float
    importance: float
    time: datetime | None
    valid_from: date | None
    valid_until: date | None
    expires: datetime | None
    extractor: str
    citations: tuple[Citation, ...]


def list_facts(
    holdings: Holdings, now: datetime, search: str | None, status: StatusFilter, kind: FactKind | None
) -> list[FactView]:
    """The facts that pass every filter, newest first. What still holds is listed once, however often it was said."""
    check_choice(status, get_args(StatusFilter), "status")
    check_choice(kind, get_args(FactKind), "kind")
    ledger = holdings.ledger
    current = {fact.id: fact for fact in ledger.current(now, holdings.active)}
    facts = (current.get(key, fact) for key, fact in reversed(ledger.facts.items()))
    wanted = (fact for fact in facts if kind in (None, fact.kind) and (not search or _mentions(fact, search)))
    return [
        view
        for view in views(wanted, holdings, now)
        if status in ("all", view.status) and (view.id in current or view.status != "current")
    ]


def timeline(holdings: Holdings, fact_id: str, now: datetime) -> list[FactView]:
    """Every statement on a fact's subject, oldest first."""
    return views(holdings.ledger.timeline(find_fact(holdings, fact_id).id), holdings, now)


def find_fact(holdings: Holdings, fact_id: str) -> Fact:
    """The fact with this id, or the only one whose id starts so."""
    return holdings.of(Fact)[resolve(fact_id, holdings.of(Fact), "fact", holdings.user)]


def views(facts: Iterable[Fact], holdings: Holdings, now: datetime) -> list[FactView]:
    """Each fact with its state."""
    ledger = holdings.ledger
    copied = [field for field in FactView.__struct_fields__ if field in Fact.__struct_fields__]
    return [
        FactView(
            **{field: getattr(fact, field) for field in copied},
            status=ledger.status(fact.id, now, holdings.active),
            pinned=fact.id in ledger.pinned,
            replaced_by=ledger.replaced_by.get(fact.id),
        )
        for fact in facts
    ]


def _mentions(fact: Fact, search: str) -> bool:
    """Whether each word of the search is in the fact or its quotes, as typed or in another form."""
    text = normalise(" ".join([fact.text, fact.attribute or "", *(citation.quote for citation in fact.citations)]))
    known = set(terms(f"{text} {fact.entity}"))
    return all(word in text or known.issuperset(terms(word) or [word]) for word in normalise(search).split())
