"""What every store offers."""

from collections.abc import Collection, Hashable
from contextlib import AbstractContextManager
from typing import Protocol

from cmem.store.transaction import Transaction


class Store(Protocol):
    """A database shared by threads, processes and perhaps machines. It holds no lock between calls.

    Transactions do not nest. Keep them short: a writer makes everyone else wait.
    """

    location: str
    """Where it is, fit to show: never with a password."""

    def read(self) -> AbstractContextManager[Transaction]: ...

    def write(self) -> AbstractContextManager[Transaction]:
        """The only writer for now. Once the block ends, what it wrote is durable."""
        ...

    def stamp(self, user: str) -> Hashable:
        """A cheap value that changes whenever the user's records do. Take it before reading them."""
        ...

    def claim(self, users: Collection[str]) -> AbstractContextManager[None]:
        """Wait to be the only worker deriving or erasing these users' records. Take it outside any transaction."""
        ...

    def scrub(self) -> None:
        """Remove the bytes of deleted records from disk, and give the space back."""
        ...

    def close(self) -> None: ...
