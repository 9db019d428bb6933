"""Waiting for a lock that can only be tried."""

import logging
import time
from collections.abc import Callable, Iterable
from math import inf

_QUIET_SECONDS = 2.0

_log = logging.getLogger("cmem")


def poll(attempt: Callable[[], bool], deadline: float, pause: float) -> bool:
    """Try at least once, and until it succeeds or the deadline passes."""
    while not attempt():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
    return True


def take_claims(attempts: Iterable[Callable[[], bool]], pause: float) -> None:
    """Take each in turn. Its holder may work for hours, so there is no deadline, but a long wait is explained once."""
    quiet_until = time.monotonic() + _QUIET_SECONDS
    for attempt in attempts:
        while not poll(attempt, quiet_until, pause):
            _log.warning("Waiting for other work on this memory to finish: an extraction, import, compact or forget.")
            quiet_until = inf
