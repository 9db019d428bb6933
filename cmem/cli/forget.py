"""`cmem forget`."""

import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from cmem.cli import options
from cmem.cli.output import counted, show, show_json, warn
from cmem.errors import InputError

if TYPE_CHECKING:
    from cmem.erase.report import Entry, ForgetReport

app = typer.Typer()

_LISTED = 30
_LINE_CHARACTERS = 100
_NOUNS = {
    "messages": ("message", None),
    "facts": ("fact", None),
    "summaries": ("summary", "summaries"),
    "profiles": ("profile version", None),
    "vectors": ("set of vectors", "sets of vectors"),
    "feedback": ("piece of feedback", "pieces of feedback"),
    "replies": ("cached model reply", "cached model replies"),
}


@app.command("forget")
def forget(
    user: Annotated[str, typer.Option("--user", "-u", metavar="NAME", help="Whose memory. Alone, all of it goes.")],
    session: Annotated[str | None, typer.Option(metavar="NAME", help="Only this session.")] = None,
    entity: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only what mentions this person, project or thing.")
    ] = None,
    fact: Annotated[
        str | None, typer.Option(metavar="ID", help="Only this fact or recalled item, and the messages that state it.")
    ] = None,
    yes: options.Yes = False,
    dry_run: options.DryRun = False,
    db: options.Db = None,
    settings: options.SettingsFile = None,
    as_json: options.Json = False,
) -> None:
    """Erase a user for good, or a session, entity or fact of theirs. It says what will go, and asks."""
    with options.open_memory(db, settings) as memory:
        erase = partial(memory.forget, user, session=session, entity=entity, fact=fact)
        if not (yes or dry_run):
            _confirm(erase(dry_run=True))
        report = erase(dry_run=dry_run)
    if as_json:
        show_json(report)
    else:
        _describe(report, show)


def _confirm(preview: "ForgetReport") -> None:
    if not preview.counts:
        return
    _describe(preview, warn)
    print("Erase this for good? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin is None or sys.stdin.buffer.readline().strip().lower() not in (b"y", b"yes"):
        raise InputError("Nothing was erased. Answer yes, or give --yes.")


def _describe(report: "ForgetReport", say: Callable[[str], None]) -> None:
    if report.counts:
        say(f"{'Would erase' if report.dry_run else 'Erased'} for user {report.user!r}: {_totals(report.counts)}.")
    elif not report.interrupted:
        say(f"User {report.user!r} is forgotten already.")
    if report.interrupted:
        say(f"An earlier erasure was cut short. {'A real run finishes it' if report.dry_run else 'It is finished'}.")
    if report.dry_run:
        _list("Messages", report.messages, say)
        _list("Facts", report.facts, say)
    _list(f"Older facts that {'would' if report.dry_run else 'now'} hold again", report.revived, say)
    if report.mentions:
        say(f"The value is also in {counted(report.mentions, 'other message')}, which --entity would erase.")


def _totals(counts: dict[str, int]) -> str:
    named = [counted(counts[table], *noun) for table, noun in _NOUNS.items() if table in counts]
    others = sum(number for table, number in counts.items() if table not in _NOUNS)
    return ", ".join([*named, *([counted(others, "other record")] if others else [])])


def _list(title: str, entries: list["Entry"], say: Callable[[str], None]) -> None:
    if entries:
        say(f"{title}:")
    for entry in entries[:_LISTED]:
        text = " ".join((entry.text or "").split())
        where = f"{entry.session} {entry.id}" if entry.session else entry.id
        say(f"  {where}  {text[:_LINE_CHARACTERS]}{'…' if len(text) > _LINE_CHARACTERS else ''}")
    if len(entries) > _LISTED:
        say(f"  and {len(entries) - _LISTED:,} more: --dry-run --json lists them all.")
