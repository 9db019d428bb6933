"""Turning what a person typed into the id, or the choice, that they meant."""

from collections.abc import Collection

from cmem.errors import InputError

_SHORTEST_PREFIX = 4


def resolve(given: str, ids: Collection[str], what: str, user: str) -> str:
    """The one id among `ids` that is `given`, or starts with it."""
    if given in ids:
        return given
    if len(given) < _SHORTEST_PREFIX:
        raise InputError(f"Give at least {_SHORTEST_PREFIX} characters of the id, not {given!r}.")
    matches = [each for each in ids if each.startswith(given)]
    if not matches:
        raise InputError(f"User {user!r} has no {what} with the id {given!r}.")
    if len(matches) > 1:
        raise InputError(f"{len(matches)} ids start with {given!r}. Give more of it.")
    return matches[0]


def check_choice(given: str | None, choices: Collection[str], what: str) -> None:
    """Refuse a value that is given and is none of the choices."""
    if given is not None and given not in choices:
        raise InputError(f"The {what} must be one of {', '.join(choices)}, not {given!r}.")
