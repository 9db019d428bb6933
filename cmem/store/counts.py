"""Counting records without fetching them."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from cmem.records import Record
from cmem.store.schema import TABLES
from cmem.store.transaction import Transaction, matching

Users = Collection[str] | None


def counts_by(transaction: Transaction, kind: type[Record], users: Users, column: str) -> Counter[Any]:
    """How many records have each value of the column, for these users or for all."""
    whose, parameters = _whose(users)
    sql = f'SELECT "{column}", count(*) FROM {TABLES[kind].name} WHERE {whose} GROUP BY "{column}"'
    return Counter(dict(transaction.connection.rows(sql, *parameters)))


def session_counts(transaction: Transaction, users: Users) -> dict[str, int]:
    """How many session names each user's messages have."""
    whose, parameters = _whose(users)
    sql = f'SELECT "user", count(DISTINCT session) FROM messages WHERE {whose} GROUP BY "user"'
    return dict(transaction.connection.rows(sql, *parameters))


def rejection_counts(transaction: Transaction, users: Users) -> list[tuple[str, str, int]]:
    """Each extractor and reason, with how many candidates it turned down."""
    whose, parameters = _whose(users)
    sql = f"SELECT extractor, reason, count(*) FROM rejections WHERE {whose} GROUP BY extractor, reason"
    return transaction.connection.rows(sql, *parameters)


def reply_totals(transaction: Transaction, users: Users) -> tuple[int, int, int, int]:
    """The model's cached replies, those still awaited in a batch, and the tokens in and out."""
    whose, parameters = _whose(users)
    sql = f"""SELECT count(body), count(batch) FILTER (WHERE body IS NULL), coalesce(sum(input_tokens), 0),
        coalesce(sum(output_tokens), 0) FROM replies WHERE {whose}"""
    cached, awaited, tokens_in, tokens_out = map(int, transaction.connection.rows(sql, *parameters)[0])
    return cached, awaited, tokens_in, tokens_out


def _whose(users: Users) -> tuple[str, list[object]]:
    return matching() if users is None else matching(user=users)
