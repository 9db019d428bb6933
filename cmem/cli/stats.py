"""`cmem stats`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import typer

from cmem.cli import options
from cmem.cli.output import counted, show, show_json, show_table, warn

if TYPE_CHECKING:
    from cmem.health.stats import Stats

app = typer.Typer()

_ROWS = 20


@app.command("stats")
def stats(
    user: options.AnyUser = None,
    now: options.Now = None,
    db: options.Db = None,
    settings: options.SettingsFile = None,
    as_json: options.Json = False,
) -> None:
    """Show what the store holds, what is pending, which rules and fields fired, and what was rejected and why."""
    with options.open_memory(db, settings) as memory:
        found = memory.stats(user, now=now)
    if as_json:
        show_json(found)
    else:
        _show(found)
    if user is not None and not found.users:
        warn(f"The store has nothing for user {user!r}.")


def _show(found: "Stats") -> None:
    for label, text in _overview(found):
        if text:
            show(f"{label:<10} {text}")
    largest = sorted(found.users, key=lambda each: -each.messages)
    users = [(each.user, each.sessions, each.messages, each.facts, each.pending) for each in largest]
    _table(["User", "Sessions", "Messages", "Facts", "Pending"], users)
    _table(["Rule", "Facts"], list(found.rules.items()))
    _table(["Field", "Facts"], list(found.fields.items()))
    _table(["Rejected because", "By", "Times"], [(each.reason, each.extractor, each.count) for each in found.rejected])


def _overview(found: "Stats") -> Iterator[tuple[str, str]]:
    model = found.model
    yield "Store", found.location + (f" ({found.size_bytes / 1e6:,.1f} MB)" if found.size_bytes else "")
    yield (
        "Messages",
        f"{found.messages:,} in {counted(found.sessions, 'session')} of {counted(len(found.users), 'user')}",
    )
    yield "Facts", _shares(found.facts_by_status) or "none"
    yield "  kinds", _shares(found.facts_by_kind)
    yield "  sources", _shares(found.facts_by_extractor)
    yield "Summaries", _shares(found.summaries)
    yield "Profiles", counted(found.profile_versions, "version") if found.profile_versions else ""
    yield "Vectors", _shares(found.vectors)
    yield "Feedback", _shares(found.feedback)
    yield "Compacted", _shares(found.marks)
    yield "Erased", _shares(found.erasures)
    tokens = f"{model.input_tokens:,} tokens in, {model.output_tokens:,} out"
    yield "Model", f"{counted(model.replies, 'cached reply', 'cached replies')}, {tokens}" if model.replies else ""
    pending = found.pending
    waiting = f"{counted(pending.messages, 'message')} in {counted(pending.sessions, 'session')}: run `cmem extract`"
    yield "Pending", waiting if pending.messages else "nothing"
    yield "In batches", counted(pending.batch_requests, "request") if pending.batch_requests else ""


def _shares(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.items())


def _table(header: list[str], rows: Sequence[Sequence[object]]) -> None:
    if rows:
        show()
        show_table(header, rows[:_ROWS])
    if len(rows) > _ROWS:
        show(f"and {len(rows) - _ROWS:,} more: --json lists them all.")
