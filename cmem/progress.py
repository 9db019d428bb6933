"""How long work tells its caller where it stands."""

from collections.abc import Callable

Progress = Callable[[int, int | None], None]
"""Called with the amount done so far and the total, if that is known."""


def unreported(done: int, total: int | None) -> None:
    """The default: nobody is watching."""
