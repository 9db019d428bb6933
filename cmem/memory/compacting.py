"""Keeping a store tidy."""

from cmem.memory.base import MemoryBase


class Compacting(MemoryBase):
    """Keeping a store tidy."""
