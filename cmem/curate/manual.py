"""Facts that a person adds or corrects by hand."""

from datetime import datetime, timedelta
from typing import get_args

from msgspec.structs import replace

from cmem import limits
from cmem.curate.lookup import check_choice
from cmem.errors import InputError
from cmem.extract.observation import observe
from cmem.extract.rules import Rules
from cmem.reconcile.ledger import Ledger
from cmem.records import Fact, FactKind, Message, Replacement, content_id
from cmem.text.secrets import mask

MANUAL = "manual"

_IMPORTANCE = 0.8
_LONGEST_CHARACTERS = 2000


def manual_fact(text: str, user: str, kind: FactKind | None, rules: Rules, moment: datetime) -> Fact:
    """A fact in the person's own words. If the rules read one slot in it, it fills that slot, and so can update it."""
    check_choice(kind, get_args(FactKind), "kind")
    said = _as_message(text, user, moment)
    slotted = rules.read([said], {said.key}).facts
    if len(slotted) == 1 and kind in (None, slotted[0].kind):
        (fact,) = slotted
    else:
        kind = kind or (slotted[0].kind if slotted else "fact")
        fact = observe(said, said.content, kind=kind, confidence=1, extractor=MANUAL)
    importance = max(fact.importance, _IMPORTANCE)
    return replace(fact, text=said.content, confidence=1.0, importance=importance, extractor=MANUAL, citations=())


def correction(old: Fact, text: str, ledger: Ledger, rules: Rules, moment: datetime) -> tuple[Fact, Replacement]:
    """The fact that takes the place of `old`, and the link between them."""
    if old.id in ledger.replaced_by:
        latest = ledger.latest(old.id)
        raise InputError(f"That fact is outdated already. Correct the one that replaced it: {latest.id}")
    # A log's clock may run ahead of this machine's, and a correction must come after what it corrects.
    times = [fact.time + timedelta(seconds=1) for fact in (old, *ledger.restatements(old.id)) if fact.time]
    new = manual_fact(text, old.user, old.kind, rules, max([moment, *times]))
    if new.attribute in (None, old.attribute):
        # It stays in the old one's slot, so that what is said of that slot later can outdate it in turn.
        new = replace(new, entity=old.entity, attribute=old.attribute, exclusive=old.exclusive)
    link = Replacement(
        user=old.user, id=content_id(old.id, new.id), old=old.id, new=new.id, confidence=1.0, extractor=MANUAL
    )
    return new, link


def storable(text: str) -> str:
    """Typed text as it may be kept: with its secrets masked, and nothing in it that a database refuses."""
    return mask(text.encode(errors="replace").decode().replace("\0", "").strip())[0]


def _as_message(text: str, user: str, moment: datetime) -> Message:
    if moment.year not in limits.YEARS:
        raise InputError(f"A fact cannot have been said in the year {moment.year}.")
    if len(text) > _LONGEST_CHARACTERS:
        raise InputError(f"A fact is at most {_LONGEST_CHARACTERS:,} characters. Add longer text as a message.")
    if not (content := storable(text)):
        raise InputError("The fact's text is empty.")
    key = content_id(MANUAL, content, moment)
    return Message(
        user=user, session=MANUAL, id=key, role="user", time=moment, content=content, key=key, log=MANUAL, place=0
    )
