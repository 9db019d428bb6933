"""Drafting a suite from a store's conversations and feedback, for a person to review."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import msgspec

from cmem.conversation import sessions
from cmem.errors import InputError
from cmem.eval.masking import Masker
from cmem.eval.proposals import Proposal, from_facts, from_feedback
from cmem.holdings import Holdings, load_holdings
from cmem.reconcile.entities import ALIAS
from cmem.records import DEFAULT_USER, Fact, Feedback, Mark, Message, Replacement, Summary
from cmem.store import Store

_NAMING = ("name", "style.address", ALIAS)
_KINDS = (Message, Fact, Replacement, Summary, Feedback, Mark)


class Draft(msgspec.Struct):
    """Histories in the suite's form. `unlabelled` counts queries that a person has yet to find the evidence for."""

    histories: list[dict[str, Any]] = []
    cases: int = 0
    unlabelled: int = 0
    masked: int = 0


def draft_suite(
    store: Store, users: Sequence[str] = (), *, people: int = 20, cases: int = 10, also_mask: Sequence[str] = ()
) -> Draft:
    """Up to `cases` cases for each of these users, or else for the first `people` who have any."""
    with store.read() as transaction:
        everyone = transaction.users()
    if unknown := [user for user in users if user not in everyone]:
        raise InputError(f"The store at {store.location} holds nothing for the user {unknown[0]!r}.")
    draft = Draft()
    for user in dict.fromkeys(users or everyone):
        with store.read() as transaction:
            (held,) = load_holdings(transaction, [user], _KINDS)
        if held.of(Message) and (proposals := _distinct([*from_feedback(held), *from_facts(held)])[:cases]):
            _add_history(draft, held, proposals, Masker([*_names(held), *also_mask]))
        if not users and len(draft.histories) == people:
            break
    if not draft.histories:
        raise InputError("There are no facts or feedback to draft cases from. Run `cmem extract` first.")
    return draft


def _distinct(proposals: list[Proposal]) -> list[Proposal]:
    first: dict[str, Proposal] = {}
    for proposal in proposals:
        first.setdefault(proposal.query, proposal)
    return list(first.values())


def _names(held: Holdings) -> Iterator[str]:
    """The people whom the store knows by name."""
    if held.user != DEFAULT_USER and not held.user.isdigit():
        yield held.user
    yield from (message.name for message in held.of(Message).values() if message.name and message.role == "user")
    for fact in held.of(Fact).values():
        is_named = fact.value.istitle() or f"叫{fact.value}" in fact.text
        if fact.attribute in _NAMING or (fact.attribute == "family" and is_named):
            yield fact.value
        if fact.kind != "project" and fact.entity.istitle():
            yield fact.entity


def _add_history(draft: Draft, held: Holdings, proposals: list[Proposal], mask: Masker) -> None:
    # A log's own ids and metadata can identify people, and its ids may repeat: number everything afresh.
    messages: dict[str, dict[str, Any]] = {}
    for number, session in enumerate(sessions(held.of(Message).values()), 1):
        for message in session:
            messages[message.key] = {
                "session": f"s{number}",
                "id": f"m{len(messages) + 1}",
                "role": message.role,
                "name": message.name and mask(message.name),
                "time": message.time,
                "content": mask(message.content),
            }
            if message.name:
                messages[message.key]["by_owner"] = message.by_owner
    drafted = [
        {"id": f"c{number}", **_case(proposal, messages, held.active, mask)}
        for number, proposal in enumerate(proposals, 1)
    ]
    # Among the cases, one with no evidence would be taken for a probe.
    cases, unlabelled = ([case for case in drafted if bool(case["evidence"]) is has] for has in (True, False))
    name = f"person{len(draft.histories) + 1}"
    draft.histories.append({"id": name, "cases": cases, "unlabelled": unlabelled, "messages": [*messages.values()]})
    draft.cases += len(cases)
    draft.unlabelled += len(unlabelled)
    draft.masked += mask.count


def _case(
    proposal: Proposal, messages: dict[str, dict[str, Any]], asked_at: datetime | None, mask: Masker
) -> dict[str, Any]:
    evidence = [messages[key] for key in dict.fromkeys(proposal.evidence)]
    stale = [messages[key] for key in dict.fromkeys(proposal.stale) if key not in proposal.evidence]
    others = [message for message in messages.values() if message not in stale]

    def is_in(text: str, among: list[dict[str, Any]]) -> bool:
        return any(text.casefold() in message["content"].casefold() for message in among)

    return {
        "type": proposal.type,
        "query": mask(proposal.query),
        "asked_at": asked_at,
        "evidence": [message["id"] for message in evidence],
        "stale": [message["id"] for message in stale],
        "expect": [text for text in map(mask, proposal.expect) if is_in(text, evidence)],
        # An old value that is also said elsewhere may rightly come back.
        "forbid": [text for text in map(mask, proposal.forbid) if is_in(text, stale) and not is_in(text, others)],
        "review": mask(proposal.review),
    }
