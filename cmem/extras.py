"""The parts of cmem whose libraries are installed only on request."""

from collections.abc import Iterator
from contextlib import contextmanager

from cmem.errors import CmemError


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Turns a failed import into advice on installing that extra."""
    try:
        yield
    except ImportError as error:
        raise CmemError(f"{error}. From cmem's folder, run: pip install '.[{extra}]'") from error
