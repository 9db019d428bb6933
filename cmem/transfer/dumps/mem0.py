"""mem0: what `get_all` returns, hosted or not, and the Markdown that its Claude Code plugin writes."""

import re
from datetime import UTC, date, datetime, time
from typing import Any

import msgspec

from cmem.errors import InputError
from cmem.records import OWNER
from cmem.transfer.dumps.notes import Dump, Note
from cmem.transfer.dumps.rows import rows_of

ORIGIN = "mem0"

_PAGE_SIZES = (20, 100)
_OWN_FIELDS = {"id", "memory", "user_id", "metadata", "hash", "score"}
_FRONT_MATTER = re.compile(r"^---[ \t]*+\n((?:\w{1,40}:.*+\n){1,40}+)---[ \t]*+$", re.MULTILINE)


class _Memory(msgspec.Struct):
    id: str | int
    memory: str | None
    user_id: str | int | None = None
    run_id: str | int | None = None
    session_id: str | int | None = None
    actor_id: str | None = None
    role: str | None = None
    attributed_to: str | None = None
    created_at: datetime | None = None
    updated_at: datetime | None = None
    expiration_date: date | None = None
    replaced_by: str | None = None
    metadata: dict[str, Any] | None = None


def recognises(document: object) -> bool:
    rows = document.get("results") if isinstance(document, dict) else document or None
    return rows == [] or (isinstance(rows, list) and any(isinstance(row, dict) and "memory" in row for row in rows))


def from_document(document: Any) -> Dump:
    page = document if isinstance(document, dict) else {"results": document}
    notes = [_note(*each) for each in rows_of(page["results"], _Memory, "memory")]
    dump = Dump(ORIGIN, notes)
    if page.get("next"):
        dump.warnings.append("This is one page of mem0's memories, and more follow. Import the other pages too.")
    elif len(notes) in _PAGE_SIZES and page.get("count") != len(notes):
        dump.warnings.append(
            f"The file has exactly {len(notes)} memories, which is a default limit of mem0. If there are more, "
            "dump them again with a larger top_k and show_expired=True."
        )
    return dump


def from_markdown(text: str) -> Dump:
    """Each memory is a header between two `---` lines, and then its text."""
    _, *parts = _FRONT_MATTER.split(text.replace("\r\n", "\n"))
    if not parts:
        raise InputError("it is Markdown, but holds no memories of mem0")
    rows = []
    for header, body in zip(parts[::2], parts[1::2], strict=True):
        fields = (line.partition(":") for line in header.splitlines())
        rows.append({name: value.strip().strip('"') or None for name, _, value in fields} | {"memory": body})
    return Dump(ORIGIN, [_note(*each) for each in rows_of(rows, _Memory, "memory")])


def _note(where: str, memory: _Memory, row: dict[str, Any]) -> Note:
    user, session = (str(name) if name else None for name in (memory.user_id, memory.run_id or memory.session_id))
    return Note(
        where=where,
        text=memory.memory or "",
        id=str(memory.id),
        user=user,
        session=session,
        # An update rewrites the text, but being replaced only stamps it.
        time=memory.created_at if memory.replaced_by else memory.updated_at or memory.created_at,
        role="assistant" if (memory.attributed_to or memory.role) == "assistant" else "user",
        entity=memory.actor_id if memory.actor_id and memory.actor_id != user else OWNER,
        kind="fact",
        expires=datetime.combine(memory.expiration_date, time(23, 59, 59), UTC) if memory.expiration_date else None,
        replaced_by=memory.replaced_by,
        metadata={name: value for name, value in row.items() if name not in _OWN_FIELDS} | (memory.metadata or {}),
    )
