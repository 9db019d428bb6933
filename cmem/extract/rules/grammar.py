"""The built-in rules of one language, read from TOML files. Patterns run on folded text and compile on first use."""

import re
from collections import defaultdict
from functools import cache
from importlib.resources import files
from typing import Literal, TypeVar

import msgspec

from cmem.records import FactKind
from cmem.text.language import Language

T = TypeVar("T")

_REFERENCE = re.compile(r"\{([a-z_]+)\}")
_SEPARATORS = str.maketrans(dict.fromkeys('!"$%()*,-./:;?[]—–', " "))


class Slot(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """See slots.toml."""

    kind: FactKind
    importance: float
    exclusive: bool = False
    attribute: str | None = None
    scoped: bool = False


class Rule(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Patterns that fill a slot. They match from the start of a clause, and what they match is the quote.

    Their named groups are `value`; `old`, a value that it ends; `entity`; and `key`, for the attribute's name.
    """

    slot: str
    cues: str
    """Words of which a clause must hold one for the rule to be tried."""
    patterns: tuple[str, ...]
    subject: Literal["none", "speaker", "stated", "implied"] = "none"
    """What comes before the pattern: nothing; "I"; that or "my sister"; or even a subject left unsaid."""
    text: str = "{quote}"
    value: str = "{value}"
    key: str = "{key}"
    old_text: str = ""
    negated: bool = False
    many: bool = False
    """The value stands beside others, though its slot is exclusive."""
    listed: bool = False
    """The value may list several."""
    proper: bool = False
    """The value is a name, and so is capitalised by anyone who uses capitals."""
    dated: bool = False
    request: bool = False
    """It may be put as a question."""
    fallback: bool = False
    """It is tried only if no earlier rule read the clause."""
    after: str | None = None
    """A pattern that what was said just before must hold."""
    unless: str | None = None
    """A pattern that gives the words another meaning, if it is found near them."""
    answers: str | None = None
    """A pattern for the assistant's question, to which the clause is the whole answer."""


class _Vocabulary(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    attributed: str
    words: dict[str, str]
    parts: dict[str, str]
    synonyms: dict[str, str]


class Grammar:
    """A language's rules and the named word lists and parts that they are made of."""

    def __init__(self, language: Language) -> None:
        vocabulary = _load(f"{language}/vocabulary.toml", _Vocabulary)
        self.language = language
        self.slots = _load("slots.toml", dict[str, Slot])
        self.rules = [
            rule
            for topic in ("style", "work", "person")
            for rule in _load(f"{language}/{topic}.toml", dict[str, list[Rule]])["rule"]
        ]
        self.answering = [rule for rule in self.rules if rule.answers]
        self.attributed = vocabulary.attributed
        self.synonyms = {word: usual for usual, words in vocabulary.synonyms.items() for word in _listed(words)}
        self._words = {name: _listed(words) for name, words in vocabulary.words.items()}
        self._parts = {name: "".join(part.splitlines()) for name, part in vocabulary.parts.items()} | {
            name: "|".join(map(re.escape, sorted(words, key=len, reverse=True))) for name, words in self._words.items()
        }
        self._compiled: dict[str, re.Pattern[str]] = {}
        self._by_cue: defaultdict[str, set[int]] = defaultdict(set)
        for number, rule in enumerate(self.rules):
            for cue in rule.cues.split():
                for phrase in self._words[cue[1:-1]] if cue.startswith("{") else [cue]:
                    self._by_cue[max(phrase.translate(_SEPARATORS).split(), key=len)].add(number)
        self._cues = frozenset(self._by_cue)
        self._by_initial: defaultdict[str, list[str]] = defaultdict(list)
        for cue in self._cues:
            self._by_initial[cue[0]].append(cue)
        self._initials = frozenset(self._by_initial)

    def pattern(self, source: str) -> re.Pattern[str]:
        """A pattern in which `{name}` stands for a word list or a part."""
        if source not in self._compiled:
            self._compiled[source] = re.compile(self._expanded(source))
        return self._compiled[source]

    def cues_in(self, plain: str) -> frozenset[str]:
        if self.language == "en":
            return self._cues.intersection(plain.translate(_SEPARATORS).split())
        initials = self._initials.intersection(plain)
        return frozenset([cue for initial in initials for cue in self._by_initial[initial] if cue in plain])

    def rules_for(self, clause: str, cues: frozenset[str]) -> list[Rule]:
        """The rules that are worth trying on a clause, in their order, given the cues of its sentence."""
        numbers = {number for cue in cues if cue in clause for number in self._by_cue[cue]}
        return [self.rules[number] for number in sorted(numbers)]

    def _expanded(self, source: str) -> str:
        return _REFERENCE.sub(lambda name: f"(?:{self._expanded(self._parts[name[1]])})", source)


@cache
def grammar_of(language: Language) -> Grammar:
    return Grammar(language)


def _load(path: str, shape: type[T]) -> T:
    return msgspec.toml.decode(files(__package__).joinpath(path).read_bytes(), type=shape)


def _listed(words: str) -> list[str]:
    return [word.replace("_", " ") for word in words.split()]
