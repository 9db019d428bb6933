"""Turning what a person typed into the id, or the choice, that they meant."""

import re
from collections.abc import Collection

from cmem import limits
from cmem.errors import InputError

_SHORTEST_PREFIX = 4
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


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


def check_user(user: str) -> None:
    """Refuse a name that no user can have."""
    if not user.strip() or len(user) > limits.NAME_CHARACTERS or _NOT_TEXT.search(user):
        raise InputError(f"A user's name is 1 to {limits.NAME_CHARACTERS:,} characters of text.")
