"""Cutting a session into pieces that each fit one request, and finding the model's quotes in them."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from cmem.conversation import speaker
from cmem.records import Message, content_id
from cmem.text.context_block import own_words
from cmem.text.passages import sentences

_PIECE_BYTES = 9000
_BYTES_AROUND_A_MESSAGE = 80
_CONTEXT_CHARACTERS = 1000
_LABEL_CHARACTERS = 8
_GAP = re.compile(r"\n{3,}")


class Excerpt(NamedTuple):
    """A message, or a part of a long one, with the message of someone else that it follows."""

    message: Message
    text: str
    follows: Message | None

    @property
    def size(self) -> int:
        return len(self.text.encode()) + _BYTES_AROUND_A_MESSAGE


@dataclass(frozen=True)
class Piece:
    """What one request asks about. Its `id` rests on nothing that can change, so its reply can always be found."""

    id: str
    excerpts: Sequence[Excerpt]

    @cached_property
    def read(self) -> dict[str, Message]:
        """The messages asked about, by label."""
        return {label(excerpt.message.key): excerpt.message for excerpt in self.excerpts}

    @cached_property
    def shown(self) -> dict[str, Message]:
        """Those, and the ones shown as their context."""
        return {label(each.follows.key): each.follows for each in self.excerpts if each.follows} | self.read

    @cached_property
    def text(self) -> str:
        return "\n".join(excerpt.text for excerpt in self.excerpts)

    def transcript(self) -> Iterator[dict[str, object]]:
        """The messages as the model sees them."""
        seen: set[str] = set()
        for message, text, follows in self.excerpts:
            if follows and follows.key not in seen and (context := _sendable(follows)[-_CONTEXT_CHARACTERS:]):
                yield _entry(follows, context) | {"context": True}
                seen.add(follows.key)
            yield _entry(message, text)
            seen.add(message.key)


def label(record_id: str) -> str:
    """What the model calls a message or a fact. A number would mean something else once more had been stored."""
    return record_id[:_LABEL_CHARACTERS]


def cut(session: Sequence[Message], wanted: Container[str], seed: str, known: Container[str]) -> Iterator[Piece]:
    """The messages whose keys are `wanted`, in pieces whose ids derive from `seed`.

    A piece ends where one with a `known` id ended, so that a session's growth does not void a reply paid for.
    """
    excerpts, start = list(_excerpts(session, wanted)), 0
    while start < len(excerpts):
        ids = list(_ids_of_prefixes(excerpts, start, seed))
        length = max((at + 1 for at, each in enumerate(ids) if each in known), default=len(ids))
        yield Piece(ids[length - 1], excerpts[start : start + length])
        start += length


def quoted_in(messages: Mapping[str, Message], name: str, quote: str) -> Message | None:
    """The message with that label, if it has the quote word for word and outside any block of cmem's."""
    message = messages.get(name)
    return message if message and quote and quote in message.content and quote in own_words(message.content) else None


def sentence_around(message: Message, quote: str) -> str:
    """The whole sentences that a quote is part of. Cut short, "I don't like tea" could be "like tea"."""
    text = own_words(message.content)
    start = text.index(quote)
    spans = [span for span in sentences(text) if span[1] > start and span[0] < start + len(quote)]
    return message.content[spans[0][0] : spans[-1][1]]


def _excerpts(session: Sequence[Message], wanted: Container[str]) -> Iterator[Excerpt]:
    for before, message in pairwise([None, *session]):
        if message and message.key in wanted:
            follows = before if before and _voice(before) != _voice(message) else None
            for part in dict.fromkeys(_parts(_sendable(message))):
                yield Excerpt(message, part, follows)
                follows = None


def _parts(text: str) -> Iterator[str]:
    if len(text.encode()) <= _PIECE_BYTES:
        yield from [text] if text else []
        return
    opening = 0
    for start, end in sentences(text):
        if len(text[opening:end].encode()) > _PIECE_BYTES:
            yield text[opening:start]
            opening = start
    yield text[opening:]


def _ids_of_prefixes(excerpts: Sequence[Excerpt], start: int, seed: str) -> Iterator[str]:
    """The id of each piece that could begin at `start`, shortest first."""
    size = 0
    for at in range(start, len(excerpts)):
        size += excerpts[at].size
        if size > _PIECE_BYTES and at > start:
            return
        seed = derived_id(seed, excerpts[at].message.key, excerpts[at].text)
        yield seed


def derived_id(parent: str, *parts: object) -> str:
    """A new id that keeps its parent's prefix, which tells what shape the reply must have."""
    return f"{parent.partition('-')[0]}-{content_id(parent, *parts)}"


def _sendable(message: Message) -> str:
    return _GAP.sub("\n\n", own_words(message.content)).strip()


def _voice(message: Message) -> str:
    return "assistant" if message.role == "assistant" else speaker(message)


def _entry(message: Message, text: str) -> dict[str, object]:
    time = {"time": message.time.isoformat(timespec="minutes")} if message.time else {}
    return {"id": label(message.key), "speaker": _voice(message), **time, "text": text}
