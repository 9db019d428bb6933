"""Changing a user's memory. Nothing is edited in place: each change is a new record, which extraction leaves alone."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, get_args

from msgspec.structs import replace

from cmem.curate.facts import FactView, find_fact, views
from cmem.curate.lookup import check_choice, resolve
from cmem.curate.manual import correction, manual_fact, storable
from cmem.curate.profiles import find_version
from cmem.curate.reading import read_holdings
from cmem.errors import EncoderError, InputError
from cmem.extract.rules import Rules
from cmem.extract.settle import settle
from cmem.holdings import Holdings
from cmem.reconcile.profile import derive_profile
from cmem.records import Fact, FactKind, Feedback, Message, Record, Summary, Verdict, content_id, identity
from cmem.store import Store
from cmem.text.encoder import Encoders
from cmem.text.vectors import encode_records

Opinion = Literal["helpful", "wrong", "cited"]


class Editor:
    """Changes to one user's memory, made at one moment. Hold the user's claim."""

    def __init__(self, store: Store, user: str, moment: datetime) -> None:
        self._store, self._user, self._moment = store, user, moment
        self._holdings = read_holdings(store, user)

    def remember(
        self, text: str, kind: FactKind | None, pin: bool, rules: Rules, encoders: Encoders | None
    ) -> FactView:
        return self._add(manual_fact(text, self._user, kind, rules, self._moment), [], pin, encoders)

    def correct(self, fact_id: str, text: str, rules: Rules, encoders: Encoders | None) -> FactView:
        old, ledger = find_fact(self._holdings, fact_id), self._holdings.ledger
        new, link = correction(old, text, ledger, rules, self._moment)
        return self._add(new, [link], old.id in ledger.pinned, encoders)

    def pin(self, fact_id: str, verdict: Literal["pin", "unpin"]) -> FactView:
        fact = find_fact(self._holdings, fact_id)
        status = self._holdings.ledger.status(fact.id)
        if verdict == "pin" and status != "current":
            raise InputError(f"That fact is {status}, so it cannot be pinned. Add it again if it holds.")
        self._judge([self._feedback(fact.id, verdict)])
        return self._view(fact)

    def rate(self, item_id: str, verdict: Opinion, query: str | None) -> Feedback:
        check_choice(verdict, get_args(Opinion), "verdict")
        ids = {*self._holdings.of(Fact), *self._holdings.of(Message), *self._holdings.of(Summary)}
        target = resolve(item_id, ids, "fact, message or summary", self._user)
        given = self._feedback(target, verdict, query and storable(query))
        # What a message states is wrong with it. A use of it needs no such help: cooling looks at a fact's sources.
        facts = self._holdings.of(Fact).values() if verdict == "wrong" else ()
        stated = [fact for fact in facts if fact.citations and fact.citations[0].key == target]
        self._judge([given, *(self._feedback(fact.id, verdict) for fact in stated)])
        return given

    def roll_back(self, version: int | str) -> None:
        given = self._feedback(find_version(self._holdings, version).id, "rollback")
        # No time tells an undated fact from one said after the rollback, so those known by now are named.
        undated = [fact for fact in self._holdings.ledger.current() if fact.time is None]
        self._judge([given, *(self._feedback(fact.id, "rollback") for fact in undated)])

    def _add(self, fact: Fact, links: list[Record], pin: bool, encoders: Encoders | None) -> FactView:
        records = [fact, *links, *([self._feedback(fact.id, "pin")] if pin else [])]
        try:
            records += encode_records([fact], encoders) if encoders else []
        except EncoderError:  # It is found by its words until `extract` encodes it, or says why it cannot.
            encoders = None
        with self._store.write() as transaction:
            transaction.insert(records)
        settle(self._store, [self._user], encoders)
        self._holdings = read_holdings(self._store, self._user)
        return self._view(fact)

    def _judge(self, verdicts: list[Feedback]) -> None:
        """Store the verdicts with the profile that they lead to, which is as new as they are."""
        self._holdings = holdings = _with(self._holdings, verdicts)
        profile = derive_profile(self._user, holdings.ledger, holdings.active)
        with self._store.write() as transaction:
            transaction.insert([*verdicts, *([replace(profile, time=self._moment)] if profile else [])])

    def _feedback(self, target: str, verdict: Verdict, query: str | None = None) -> Feedback:
        key = content_id(target, verdict, self._moment, query)
        return Feedback(user=self._user, id=key, target=target, verdict=verdict, time=self._moment, query=query)

    def _view(self, fact: Fact) -> FactView:
        return views([fact], self._holdings, self._moment)[0]


def _with(holdings: Holdings, feedback: Iterable[Feedback]) -> Holdings:
    given: dict[str, Record] = {**holdings.of(Feedback), **{identity(each): each for each in feedback}}
    return Holdings(holdings.user, {**holdings.tables, Feedback: given})
