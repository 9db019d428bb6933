"""Fitting the turns of a conversation into a number of tokens."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import TypedDict

from cmem.records import Role
from cmem.text.terms import terms

OMITTED = "(omitted)"
"""Stands for the missing half of an exchange, so that roles alternate and no old question looks unanswered."""

_BYTES_A_TOKEN = 3
_TOKENS_AROUND_A_TURN = 4
_FEWEST_TOKENS_OF_AN_EXCERPT = 30
_GAP = " … "
# What the user said cannot be worked out again, and what the assistant said mostly can.
_ROLE_WEIGHTS = (1.0, 0.7)
_WEIGHT_KEPT_AN_EXCHANGE = 0.7


class Turn(TypedDict):
    """An entry of the Messages API's `messages`."""

    role: Role
    content: str


def tokens_in(text: str) -> int:
    """An estimate for one turn: a token for each Chinese character, or for three letters."""
    return -(-len(text.encode()) // _BYTES_A_TOKEN) + _TOKENS_AROUND_A_TURN


def excerpt(text: str, size: int) -> str:
    """The text or, if it is over `size` bytes, its start and its end."""
    encoded, half = text.encode(), (size - len(_GAP.encode())) // 2
    if len(encoded) <= size:
        return text
    return encoded[:half].decode(errors="ignore") + _GAP + encoded[-half:].decode(errors="ignore")


def alternating(history: Iterable[Turn]) -> list[str]:
    """The texts of whole exchanges: the user's at even places, and the assistant's at odd ones."""
    texts: list[str] = []
    for role, run in groupby((turn for turn in history if turn["content"].strip()), key=lambda turn: turn["role"]):
        if role == "assistant" and not texts:
            texts.append(OMITTED)
        texts.append("\n\n".join(turn["content"] for turn in run))
    return [*texts, OMITTED] if len(texts) % 2 else texts


def fitted(texts: Sequence[str], message: str, room: int) -> list[Turn]:
    """As much of the exchanges as `room` holds, choosing what matters most to a reply to `message`."""
    kept = dict(enumerate(texts)) if sum(map(tokens_in, texts)) <= room else _chosen(texts, message, room)
    return [
        Turn(role="assistant" if at % 2 else "user", content=kept.get(at, OMITTED))
        for at in range(len(texts))
        if at in kept or _partner(at) in kept
    ]


def _chosen(texts: Sequence[str], message: str, room: int) -> dict[int, str]:
    kept: dict[int, str] = {}
    for at in _by_worth(texts, message):
        # An exchange's first turn pays for a stand-in too, which its second takes the place of.
        available = room + tokens_in(OMITTED) * (1 if _partner(at) in kept else -1)
        text = texts[at]
        if tokens_in(text) > available >= 2 * _FEWEST_TOKENS_OF_AN_EXCERPT and at >= len(texts) - 2:
            text = excerpt(text, available // 2 * _BYTES_A_TOKEN)
        if tokens_in(text) <= available:
            kept[at], room = text, available - tokens_in(text)
    return kept


def _by_worth(texts: Sequence[str], message: str) -> list[int]:
    """The last exchange, which the message most likely continues, and then the rest by role, age and relevance."""
    wanted = set(terms(message))
    shared = [wanted.intersection(terms(text)) for text in texts]

    def worth(at: int) -> tuple[bool, float]:
        age = (len(texts) - 1 - at) // 2
        # An answer is as relevant as its question, whose words it need not repeat.
        relevance = len(shared[at] | shared[_partner(at)]) / max(len(wanted), 1)
        return age == 0, _ROLE_WEIGHTS[at % 2] * (_WEIGHT_KEPT_AN_EXCHANGE**age + relevance)

    return sorted((at for at in reversed(range(len(texts))) if texts[at] != OMITTED), key=worth, reverse=True)


def _partner(at: int) -> int:
    return at ^ 1
