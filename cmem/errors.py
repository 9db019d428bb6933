"""Failures that a user can act on. Each message says what went wrong and how to mend it."""


class CmemError(Exception):
    """The base of every expected failure. Commands print it and exit 2."""


class InputError(CmemError, ValueError):
    """A file, argument or setting that cannot be used."""


class StoreError(CmemError):
    """The store cannot be opened, read or written."""


class StoreMissingError(StoreError):
    """There is no store where one was to be opened."""


class StoreBusyError(StoreError):
    """Something else held the store for longer than the wait allowed."""


class EncoderError(CmemError):
    """The sentence encoder cannot be fetched or loaded."""
