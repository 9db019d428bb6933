"""The records of a file, checked and set aside before the store is touched."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from tempfile import SpooledTemporaryFile
from typing import NamedTuple, Self, TypeVar

import msgspec

from cmem.errors import InputError
from cmem.records import Record

R = TypeVar("R", bound=Record)

_BYTES_IN_MEMORY = 16_000_000
_BATCH_RECORDS = 20_000
_BATCH_CHARACTERS = 8_000_000


class _Batch(NamedTuple):
    offset: int
    length: int
    users: frozenset[str]


class Parcel:
    """Records by type, under the names that their users are to have. Many go to a private file without a name."""

    def __init__(self, rename: Mapping[str, str]) -> None:
        self._rename = rename
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        self._batches: defaultdict[type[Record], list[_Batch]] = defaultdict(list)
        self._waiting: defaultdict[type[Record], list[Record]] = defaultdict(list)
        self._records = self._characters = 0
        self._named: set[str] = set()
        self.sizes: Counter[str] = Counter()
        """How many records each user has."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def add(self, record: Record, characters: int) -> None:
        self._waiting[type(record)].append(record)
        self._records += 1
        self._characters += characters
        if self._records >= _BATCH_RECORDS or self._characters >= _BATCH_CHARACTERS:
            self._set_aside()

    def seal(self) -> None:
        """Call it after the last `add`."""
        self._set_aside()
        if absent := sorted(self._rename.keys() - self._named):
            raise InputError(f"it has no user {absent[0]!r} to rename")
        if len(self.sizes) < len(self._named):
            raise InputError("two of its users would get one name. To join them, export and import each in turn")

    def batches(self, kind: type[R], users: Collection[str] | None = None) -> Iterator[list[R]]:
        """The records of one type: everyone's, or those of a set of users."""
        decoder = msgspec.json.Decoder(list[kind])  # type: ignore[valid-type]
        for batch in self._batches[kind]:
            if users is None or not batch.users.isdisjoint(users):
                self._file.seek(batch.offset)
                records: list[R] = decoder.decode(self._file.read(batch.length))
                yield records if users is None else [record for record in records if record.user in users]

    def records(self, kinds: Collection[type[R]], users: Collection[str] | None = None) -> Iterator[R]:
        return (record for kind in kinds for batch in self.batches(kind, users) for record in batch)

    def _set_aside(self) -> None:
        for kind, records in self._waiting.items():
            self._named.update(record.user for record in records)
            renamed = list(map(self._renamed, records)) if self._rename else records
            sizes = Counter(record.user for record in renamed)
            self.sizes.update(sizes)
            offset = self._file.tell()
            self._batches[kind].append(_Batch(offset, self._file.write(msgspec.json.encode(renamed)), frozenset(sizes)))
        self._waiting.clear()
        self._records = self._characters = 0

    def _renamed(self, record: Record) -> Record:
        return msgspec.structs.replace(record, user=self._rename.get(record.user, record.user))
