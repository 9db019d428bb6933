"""A person's message as clauses, and whom each one is about."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from cmem.extract.assertion import prose, why_not_asserted
from cmem.extract.rules.grammar import Grammar, grammar_of
from cmem.records import Message
from cmem.text.folding import folded
from cmem.text.language import HAN
from cmem.text.passages import Span, sentences

_HAN = re.compile(f"[{HAN}]")
_GIVEN_NAME = re.compile(r",? ?([A-Z][a-z]+)\b(?!['’]),? ?")
_CLOSING = " \t\r.!?;,。！？；，…~～"
_LOOK_BACK = 400
_FRAMES = ("make-believe", "instruction")


class Subject(NamedTuple):
    """Whom a clause is about: the speaker, said or unsaid, or one of their people."""

    kind: Literal["speaker", "implied", "relative"]
    relation: str = ""
    name: str = ""


class Clause(NamedTuple):
    """Offsets into a message: `start`, any words of time, `body`, any subject, `predicate`, `end`."""

    sentence: Span
    start: int
    body: int
    predicate: int
    end: int
    subject: Subject | None
    continues: bool
    """It is joined on in a way that lets it share the subject of the clause before."""


class Utterance:
    """A message made ready for patterns, with the messages just before it."""

    def __init__(self, message: Message, before: Sequence[Message]) -> None:
        self.message = message
        self.before = before
        self.text = prose(message.content)
        self.plain = folded(self.text)

    @cached_property
    def sentences(self) -> list[Span]:
        return sentences(self.text)

    def grammar_for(self, span: Span) -> Grammar:
        return grammar_of("zh" if not self.plain.isascii() and _HAN.search(self.plain, *span) else "en")

    def earlier(self, offset: int) -> list[str]:
        """What the people in the talk said shortly before `offset`, latest first."""
        others = [prose(message.content)[-_LOOK_BACK:] for message in self.before[::-1] if message.role == "user"]
        return [self.text[max(offset - _LOOK_BACK, 0) : offset], *others]

    def clauses(self, sentence: Span) -> Iterator[Clause]:
        """The clauses of a sentence, each with the subject that it states itself."""
        grammar, (start, end) = self.grammar_for(sentence), sentence
        end = start + len(self.plain[start:end].rstrip(_CLOSING))
        while start < end:
            head = grammar.pattern("{head}").match(self.plain, start, end)
            assert head, "every part of a head is optional"
            subject, predicate = self._subject(head, grammar)
            boundary = self._boundary(grammar, predicate, end)
            continues = start == sentence[0] or bool(grammar.pattern("{continuation}").match(self.plain, start))
            stop, start = boundary.span() if boundary else (end, end)
            yield Clause(sentence, head.start("start"), head.start("body"), predicate, stop, subject, continues)

    def doubt(self, sentence: Span, end: int) -> str | None:
        """Why a sentence, as far as `end`, asserts nothing. A question that comes after does not undo a statement."""
        grammar = self.grammar_for(sentence)
        whole = why_not_asserted(self.text[slice(*sentence)])
        rest = grammar.pattern("{boundary}").search(self.plain, end, sentence[1])
        if whole and whole not in _FRAMES and rest and not grammar.pattern("{undoing}").match(self.plain, rest.end()):
            whole = why_not_asserted(self.text[sentence[0] : rest.end()])
        return whole or self._frame or self._reported(end, grammar)

    @cached_property
    def _frame(self) -> str | None:
        """An opening such as "Translate this" or "Let's pretend" covers the whole message."""
        reason = why_not_asserted(self.text[slice(*self.sentences[0])].rstrip("?？"))
        return reason if reason in _FRAMES else None

    def _boundary(self, grammar: Grammar, start: int, end: int) -> re.Match[str] | None:
        """Where the clause ends. A comma between adjectives does not end it."""
        unbroken = grammar.pattern("{unbroken}").match(self.plain, start, end)
        return grammar.pattern("{boundary}").search(self.plain, unbroken.end() if unbroken else start, end)

    def _reported(self, end: int, grammar: Grammar) -> str | None:
        line = self.plain[max(self.plain.rfind("\n", 0, end) + 1, end - _LOOK_BACK) : end]
        own_label = f"{folded(self.message.name or '')}："
        return "reported" if grammar.pattern("{reporting}").search(line.removeprefix(own_label)) else None

    def _subject(self, head: re.Match[str], grammar: Grammar) -> tuple[Subject | None, int]:
        if not (relation := head["relation"]):
            return Subject("speaker") if head["speaker"] else None, head.end()
        named = _GIVEN_NAME.match(self.text, head.end("relation"), head.endpos)
        subject = Subject("relative", grammar.synonyms.get(relation, relation), named[1] if named else "")
        return subject, named.end() if named else head.end()
