"""The MCP reference memory server's graph: one entity or relation a line, without ids, times or users."""

from collections.abc import Iterator
from typing import Any

import msgspec

from cmem.readers.lines import Lines
from cmem.records import OWNER
from cmem.text.secrets import mask
from cmem.transfer.dumps.notes import Dump, Note
from cmem.transfer.reading import json_entries

ORIGIN = "mcp-memory"
LINE_TYPES = ("entity", "relation")

# The server's suggested prompt has the model call its user this.
_THE_USER = ("default user", "user")


class _Entity(msgspec.Struct, rename="camel"):
    name: str
    entity_type: str = ""
    observations: list[str] = []


class _Relation(msgspec.Struct, rename={"source": "from", "target": "to", "relation": "relationType"}):
    source: str
    target: str
    relation: str


def from_lines(lines: Lines, user: str) -> Dump:
    """An entity that has the `user`'s name is that user."""
    dump = Dump(ORIGIN, [])
    owner = {*_THE_USER, _spoken(user).casefold()}
    for row in json_entries(lines, msgspec.json.Decoder(dict[str, Any]).decode):
        where = f"line {lines.number}"
        if row.get("type") not in LINE_TYPES:
            dump.warnings.append(f"Passed over {where}, which is neither an entity nor a relation.")
            continue
        for name, text, metadata in _statements(row):
            is_owner = _spoken(name).casefold() in owner
            entity, said = (OWNER, text) if is_owner else (_spoken(name), _spoken(name, f": {text}"))
            dump.notes.append(Note(where=where, text=said, entity=entity, kind="fact", metadata=metadata))
    return dump


def _statements(row: dict[str, Any]) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Who each is about, what it says, and what else the line holds."""
    if row["type"] == "relation":
        link = msgspec.convert(row, _Relation)
        yield link.source, f"{_spoken(link.relation)} {_spoken(link.target)}", {}
        return
    entity = msgspec.convert(row, _Entity)
    # Of an entity without observations, its type is all that is known.
    for text in [text for text in entity.observations if text.strip()] or [entity.entity_type]:
        yield entity.name, text, {"entityType": entity.entity_type}


def _spoken(name: str, rest: str = "") -> str:
    """Li_Wei as Li Wei. In a key, or a label such as db_pass, underscores stay: masking knows a secret by them."""
    return (name if mask(name + rest)[1] else name.replace("_", " ")) + rest
