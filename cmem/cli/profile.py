"""`cmem profile`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from cmem.cli import options
from cmem.cli.facts import day, short
from cmem.cli.output import show, show_json, show_table, warn
from cmem.errors import InputError
from cmem.records import DEFAULT_USER

if TYPE_CHECKING:
    from cmem.curate.profiles import Profile, ProfileDiff, Version

T = TypeVar("T")

app = typer.Typer()


@app.command("profile")
def profile(
    user: options.User = DEFAULT_USER,
    style: Annotated[bool, typer.Option("--style", help="Only the one-line instruction on how to reply.")] = False,
    history: Annotated[bool, typer.Option("--history", help="Every version, and what changed in it.")] = False,
    diff: Annotated[
        str | None, typer.Option("--diff", metavar="OLD[..NEW]", help="What changed since a version, or between two.")
    ] = None,
    rollback: Annotated[
        str | None, typer.Option("--rollback", metavar="VERSION", help="Return to a version, by number or id.")
    ] = None,
    now: options.Now = None,
    db: options.Db = None,
    settings: options.SettingsFile = None,
    as_json: options.Json = False,
) -> None:
    """Show the standing facts about a user, compare their versions, or roll them back."""
    if style + history + (diff is not None) + (rollback is not None) > 1:
        raise InputError("Give only one of --style, --history, --diff and --rollback.")
    with options.open_memory(db, settings) as memory:
        if history:
            _print(memory.profile_history(user), _show_history, as_json)
        elif diff is not None:
            old, _, new = diff.partition("..")
            _print(memory.profile_diff(old, new or None, user), _show_diff, as_json)
        elif rollback is not None:
            _print(memory.rollback_profile(rollback, user, now=now), _show_profile, as_json)
        elif style:
            _print({"style": memory.profile(user, now=now).style}, lambda found: show(found["style"]), as_json)
        else:
            _print(memory.profile(user, now=now), _show_profile, as_json)


def _print(result: T, as_text: Callable[[T], None], as_json: bool) -> None:
    (show_json if as_json else as_text)(result)


def _show_profile(profile: "Profile") -> None:
    if not profile.entries:
        warn(f"No standing facts are known of user {profile.user!r}.")
        return
    show_table(["Id", "Said", "Fact"], ((short(entry.id), day(entry.time), entry.text) for entry in profile.entries))
    if profile.rolled_back_to:
        show(f"\nRolled back to version {profile.rolled_back_to}, with what has been said since.")


def _show_history(versions: list["Version"]) -> None:
    from cmem.curate.profiles import difference

    if not versions:
        warn("The profile has no versions yet.")
    for earlier, version in zip([(), *(each.entries for each in versions)], versions, strict=False):
        show(f"Version {version.number}  {short(version.id)}  {day(version.time)}")
        _show_diff(difference(earlier, version.entries))


def _show_diff(diff: "ProfileDiff") -> None:
    for sign, entries in (("-", diff.removed), ("+", diff.added)):
        for entry in entries:
            show(f"  {sign} {' '.join(entry.text.split())}")
    if not diff.added and not diff.removed:
        show("  The same facts.")
