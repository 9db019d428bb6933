"""claude-mem: the JSON that its export script writes, or its SQLite database."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from cmem.records import Section
from cmem.store.sqlite import read_tables
from cmem.transfer.dumps.notes import Dump, Note
from cmem.transfer.dumps.rows import rows_of

ORIGIN = "claude-mem"

_TABLES = {
    "observations": "observations",
    "sessions": "sdk_sessions",
    "summaries": "session_summaries",
    "prompts": "user_prompts",
}
_SECTIONS: dict[str, Section] = {
    "request": "topic",
    "investigated": "topic",
    "learned": "conclusion",
    "completed": "conclusion",
    "notes": "conclusion",
    "next_steps": "todo",
}
_LISTS = ("concepts", "files_read", "files_modified", "files_edited")


class _Row(msgspec.Struct, kw_only=True):
    """The last two fields are older names of the two before them."""

    id: int | str
    project: str | None = None
    content_session_id: str | None = None
    memory_session_id: str | None = None
    claude_session_id: str | None = None
    sdk_session_id: str | None = None

    @property
    def chat(self) -> str | None:
        return self.content_session_id or self.claude_session_id

    @property
    def observer(self) -> str | None:
        return self.memory_session_id or self.sdk_session_id


class _Dated(_Row, kw_only=True):
    created_at: datetime | None = None


class _Observation(_Dated, kw_only=True):
    title: str | None = None
    subtitle: str | None = None
    narrative: str | None = None
    text: str | None = None
    facts: str | list[str] | None = None


class _Prompt(_Dated, kw_only=True):
    prompt_text: str
    prompt_number: int = 0
    session_db_id: int | None = None


def recognises(document: object) -> bool:
    return isinstance(document, dict) and "observations" in document and len(document.keys() & _TABLES) > 1


def from_database(path: Path) -> Dump:
    tables = read_tables(path, _TABLES.values())
    return from_document({part: tables[table] for part, table in _TABLES.items()})


def from_document(document: dict[str, Any]) -> Dump:
    sessions = [session for _, session, _ in rows_of(document.get("sessions", []), _Row, "session")]
    chats = {name: session.chat for session in sessions for name in (session.id, session.observer) if name}
    dump = Dump(ORIGIN, [])
    for where, observation, row in rows_of(document["observations"], _Observation, "observation"):
        dump.notes.extend(_observed(where, observation, row, _session(observation, chats)))
    for where, summary, row in rows_of(document.get("summaries", []), _Dated, "summary"):
        dump.notes.extend(_summed_up(where, summary, row, _session(summary, chats)))
    for where, prompt, row in rows_of(document.get("prompts", []), _Prompt, "prompt"):
        dump.notes.append(_asked(where, prompt, row, prompt.chat or chats.get(prompt.session_db_id or "")))
    if document.get("query"):
        dump.warnings.append("This export holds one search's results. For everything, import claude-mem.db itself.")
    return dump


def _session(row: _Row, chats: dict[int | str, str | None]) -> str | None:
    return chats.get(row.observer or "") or row.observer


def _observed(where: str, observation: _Observation, row: dict[str, Any], session: str | None) -> Iterator[Note]:
    headline = ": ".join(filter(None, (observation.title, observation.subtitle)))
    for text in (headline, observation.narrative, observation.text, *_listed(observation.facts)):
        yield Note(
            where=where,
            text=text or "",
            id=f"observation-{observation.id}",
            session=session,
            time=observation.created_at,
            role="assistant",
            entity=observation.project or ORIGIN,
            kind="project",
            metadata=_metadata(row),
        )


def _summed_up(where: str, summary: _Dated, row: dict[str, Any], session: str | None) -> Iterator[Note]:
    for name, section in _SECTIONS.items():
        if isinstance(text := row.get(name), str):
            yield Note(
                where=where,
                text=text,
                id=f"summary-{summary.id}",
                session=session,
                time=summary.created_at,
                role="assistant",
                section=section,
                metadata=_metadata(row),
            )


def _asked(where: str, prompt: _Prompt, row: dict[str, Any], session: str | None) -> Note:
    return Note(
        where=where,
        text=prompt.prompt_text,
        id=f"prompt-{prompt.id}",
        session=session,
        time=prompt.created_at,
        turn=prompt.prompt_number,
        metadata=_metadata(row),
    )


def _metadata(row: dict[str, Any]) -> dict[str, Any]:
    return {name: row.get(name) for name in ("project", "type")} | {name: _listed(row.get(name)) for name in _LISTS}


def _listed(value: object) -> list[str]:
    """claude-mem keeps a list as JSON inside a string. A string that holds none is its own one item."""
    if not isinstance(value, str):
        return value if isinstance(value, list) else []
    try:
        return msgspec.json.decode(value, type=list[str] | None) or []
    except (msgspec.DecodeError, UnicodeError):
        return [value] if value else []
