"""How much there is of each user, so that work can be cut into even steps."""

from cmem.store.transaction import Transaction


def user_sizes(transaction: Transaction) -> list[tuple[str, int]]:
    """Each user who has messages, facts or summaries, with how many of them, in order of name."""
    rows = " UNION ALL ".join(f'SELECT "user" FROM {table}' for table in ("messages", "facts", "summaries"))
    return sorted(transaction.connection.rows(f'SELECT "user", count(*) FROM ({rows}) r GROUP BY "user"'))
