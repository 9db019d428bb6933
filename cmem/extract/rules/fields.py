"""Users' own slots, from a TOML or JSON Schema file. Their patterns are not trusted to end."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import regex

from cmem.conversation import speaker
from cmem.errors import InputError
from cmem.extract.observation import observe
from cmem.extract.rules.clauses import Utterance
from cmem.extract.rules.filling import EXTRACTOR, STATED
from cmem.records import OWNER, Fact, FactKind
from cmem.text.language import language_of
from cmem.text.passages import Span, clauses

_JsonType = Literal["string", "number", "integer", "boolean", "array", "object", "null"]

_TIMEOUT_SECONDS = 0.25
_ANY_VALUE = r"[^,，。;；!！?？]{1,80}?(?=\.?\s*$|[,，。;；!！?？]| and | but )"


class Field(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A slot of the user's own. A pattern's value is its `value` group, else its first, else all that it matched."""

    patterns: tuple[str, ...] = ()
    many: bool = False
    kind: FactKind = "fact"
    label: str = ""
    description: str = ""
    importance: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.7


class _FieldsFile(msgspec.Struct, forbid_unknown_fields=True):
    fields: dict[str, Field]


class _Property(msgspec.Struct, rename={"patterns": "x-patterns", "kind": "x-kind"}):
    type: _JsonType | list[_JsonType] = "string"
    title: str = ""
    description: str = ""
    patterns: tuple[str, ...] = ()
    kind: FactKind = "fact"

    def as_field(self) -> Field:
        many = "array" in self.type
        return Field(patterns=self.patterns, many=many, kind=self.kind, label=self.title, description=self.description)


class _Schema(msgspec.Struct):
    properties: dict[str, _Property]


def load_fields(path: str) -> dict[str, Field]:
    """The fields of a file by name, each with a label and with patterns that are known to compile."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        if Path(path).suffix.lower() == ".json":
            fields = {
                name: each.as_field() for name, each in msgspec.json.decode(text, type=_Schema).properties.items()
            }
        else:
            fields = msgspec.toml.decode(text, type=_FieldsFile).fields
    except (OSError, UnicodeDecodeError, msgspec.DecodeError) as error:
        raise InputError(f"Cannot use the fields in {path}: {error}") from error
    return {name: _completed(name, field, path) for name, field in fields.items()}


def _completed(name: str, field: Field, path: str) -> Field:
    label = field.label or name.replace("_", " ")
    plainly = rf"(?:\bmy |\bour |我们?的?|^){regex.escape(label)}(?: is | are |\s*[是为:：]\s*)(?P<value>{_ANY_VALUE})"
    for pattern in field.patterns:
        try:
            _compiled(pattern)
        except regex.error as error:
            raise InputError(f"Cannot use the pattern {pattern!r} of the field {name!r} in {path}: {error}") from error
    return msgspec.structs.replace(field, label=label, patterns=field.patterns or (plainly,))


def field_facts(name: str, field: Field, utterance: Utterance) -> Iterator[tuple[Fact, Span, int]]:
    """Each value of the field, with its sentence and where in that it ends. Raises TimeoutError if a pattern stalls."""
    for sentence in utterance.sentences:
        for found in _matches(field, utterance, sentence):
            group = "value" if "value" in found.re.groupindex else min(found.re.groups, 1)
            start, end = (sentence[0] + offset for offset in found.span())
            value = utterance.text[slice(*sentence)][slice(*found.span(group))].strip()
            if value:
                opening = max(first for first, _ in clauses(utterance.text, sentence) if first <= start)
                yield _fact(name, field, utterance, utterance.text[opening:end], value, found), sentence, end


def _matches(field: Field, utterance: Utterance, sentence: Span) -> Iterator[regex.Match[str]]:
    written, plain = utterance.text[slice(*sentence)], utterance.plain[slice(*sentence)]
    for pattern in map(_compiled, field.patterns):
        matches = [*pattern.finditer(written, timeout=_TIMEOUT_SECONDS)]
        yield from matches if matches or written.isascii() else pattern.finditer(plain, timeout=_TIMEOUT_SECONDS)


def _fact(name: str, field: Field, utterance: Utterance, quote: str, value: str, found: regex.Match[str]) -> Fact:
    entity = (found.groupdict().get("entity") or "").strip() or speaker(utterance.message)
    label = field.label if entity == OWNER else f"{entity} {field.label}"
    return observe(
        utterance.message,
        quote,
        kind=field.kind,
        text=f"{label}：{value}" if language_of(quote) == "zh" else f"{label}: {value}",
        entity=entity,
        attribute=name,
        value=value,
        exclusive=not field.many,
        confidence=STATED,
        importance=field.importance,
        extractor=EXTRACTOR,
        rule=f"field.{name}",
    )


@cache
def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.IGNORECASE)
