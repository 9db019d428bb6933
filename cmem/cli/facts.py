"""`cmem facts`, and its commands for curating them."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cmem.cli import options
from cmem.cli.output import show, show_json, show_table, warn
from cmem.records import DEFAULT_USER, FactKind, Status

if TYPE_CHECKING:
    from cmem.curate.facts import FactView

app = typer.Typer()

Id = Annotated[str, typer.Argument(metavar="ID", help="The id, or enough of its start to be unique.")]
Text = Annotated[str, typer.Argument(metavar="TEXT", help="The fact, in a sentence.")]
Kind = Annotated[FactKind | None, typer.Option("--kind", help="The kind of fact.")]
Query = Annotated[str | None, typer.Option("--query", metavar="TEXT", help="The query that recalled it.")]


@app.callback(invoke_without_command=True, no_args_is_help=False)
def facts(
    context: typer.Context,
    user: options.User = DEFAULT_USER,
    search: Annotated[
        str | None, typer.Option("--search", "-s", metavar="WORDS", help="Only facts with these.")
    ] = None,
    status: Annotated[Literal[Status, "all"], typer.Option("--status", help="Only facts in this state.")] = "current",
    kind: Kind = None,
    now: options.Now = None,
    db: options.Db = None,
    settings: options.SettingsFile = None,
    as_json: options.Json = False,
) -> None:
    """List and search a user's facts; show, add, correct, pin or rate one."""
    if context.invoked_subcommand:
        # Else `facts --user ana add …` would quietly add to someone else's memory.
        context.default_map = {context.invoked_subcommand: context.params}
        return
    with options.open_memory(db, settings) as memory:
        found = memory.facts(user, search, status=status, kind=kind, now=now)
    if as_json:
        show_json(found)
    elif found:
        rows = ((short(fact.id), day(fact.time), fact.kind, _state(fact), fact.text) for fact in found)
        show_table(["Id", "Said", "Kind", "Status", "Fact"], rows)
    else:
        warn(f"No such facts for user {user!r}.")


@app.command("show")
def timeline(
    fact_id: Id,
    user: options.User = DEFAULT_USER,
    now: options.Now = None,
    db: options.Db = None,
    settings: options.SettingsFile = None,
    as_json: options.Json = False,
) -> None:
    """Show a fact's timeline: all that was said on its subject, with quotes."""
    with options.open_memory(db, settings) as memory:
        found = memory.timeline(fact_id, user, now=now)
    if as_json:
        show_json(found)
    else:
        rows = ((short(fact.id), day(fact.time), _state(fact), fact.text, _sources(fact)) for fact in found)
        show_table(["Id", "Said", "Status", "Fact", "Source"], rows)


@app.command("add")
def add(
    text: Text,
    user: options.User = DEFAULT_USER,
    kind: Kind = None,
    pin: Annotated[bool, typer.Option("--pin", help="Also pin it.")] = False,
    now: options.Now = None,
    db: options.Db = None,
    settings: options.SettingsFile = None,
    as_json: options.Json = False,
) -> None:
    """Add a fact by hand."""
    with options.open_memory(db, settings, create=True) as memory:
        _confirm("Added", memory.remember(text, user, kind, pin=pin, now=now), as_json)


@app.command("correct")
def correct(
    fact_id: Id,
    text: Text,
    user: options.User = DEFAULT_USER,
    now: options.Now = None,
    db: options.Db = None,
    settings: options.SettingsFile = None,
    as_json: options.Json = False,
) -> None:
    """Replace a fact. The old one stays in its timeline."""
    with options.open_memory(db, settings) as memory:
        _confirm("Corrected to", memory.correct(fact_id, text, user, now=now), as_json)


@app.command("pin", help="Keep a fact at the head of the profile, and from expiring or cooling.")
@app.command("unpin", help="Let a pinned fact take its ordinary place again.")
def pin(
    context: typer.Context,
    fact_id: Id,
    user: options.User = DEFAULT_USER,
    db: options.Db = None,
    settings: options.SettingsFile = None,
    as_json: options.Json = False,
) -> None:
    with options.open_memory(db, settings) as memory:
        fact = (memory.pin if context.info_name == "pin" else memory.unpin)(fact_id, user)
    _confirm("Pinned" if fact.pinned else "Unpinned", fact, as_json)


@app.command("helpful", help="Mark a recalled fact, message or summary as helpful, which keeps it warm.")
@app.command("wrong", help="Mark a recalled fact, message or summary as wrong, so that it is recalled no more.")
def rate(
    context: typer.Context,
    item_id: Id,
    user: options.User = DEFAULT_USER,
    query: Query = None,
    now: options.Now = None,
    db: options.Db = None,
    settings: options.SettingsFile = None,
    as_json: options.Json = False,
) -> None:
    with options.open_memory(db, settings) as memory:
        given = memory.feedback(item_id, "wrong" if context.info_name == "wrong" else "helpful", user, query, now=now)
    if as_json:
        show_json(given)
    else:
        show(f"Marked {short(given.target)} as {given.verdict}.")


def short(record_id: str) -> str:
    return record_id[:8]


def day(time: datetime | None) -> str:
    return time.date().isoformat() if time else "undated"


def _state(fact: "FactView") -> str:
    return "pinned" if fact.pinned and fact.status == "current" else fact.status


def _sources(fact: "FactView") -> str:
    return "\n".join(f"{each.session}/{each.message}: {each.quote}" for each in fact.citations) or "added by hand"


def _confirm(verb: str, fact: "FactView", as_json: bool) -> None:
    if as_json:
        show_json(fact)
    else:
        show(f"{verb} {short(fact.id)}: {fact.text}")
