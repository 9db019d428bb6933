"""How much there is of each user, so that work can be cut into even steps."""

from collections.abc import Iterable, Iterator

from cmem.store.transaction import Transaction

_RECORDS_A_GROUP = 50_000


def user_sizes(transaction: Transaction) -> list[tuple[str, int]]:
    """Each user who has messages, facts or summaries, with how many of them, in order of name."""
    rows = " UNION ALL ".join(f'SELECT "user" FROM {table}' for table in ("messages", "facts", "summaries"))
    return sorted(transaction.connection.rows(f'SELECT "user", count(*) FROM ({rows}) r GROUP BY "user"'))


def in_groups(sizes: Iterable[tuple[str, int]]) -> Iterator[set[str]]:
    """Users with how many records they have, in groups that need few queries and little memory."""
    group, total = set[str](), 0
    for user, size in sizes:
        group.add(user)
        total += size
        if total >= _RECORDS_A_GROUP:
            yield group
            group, total = set(), 0
    if group:
        yield group
