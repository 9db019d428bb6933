"""The little that differs between databases."""

from collections.abc import Iterator
from typing import Any, Protocol


class Connection(Protocol):
    """An open transaction. Parameters are written `?`, and a list parameter goes with `= ANY(?)`."""

    def execute(self, sql: str, *parameters: object) -> None: ...

    def rows(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]: ...

    def stream(self, sql: str, *parameters: object) -> Iterator[list[tuple[Any, ...]]]:
        """The result in batches, without holding all of it. Finish it before running anything else."""
        ...

    def table_names(self) -> set[str]: ...

    def rows_from_json(self, table: str) -> str:
        """A subquery that turns one parameter, a JSON array of objects, into rows shaped like `table`."""
        ...
