"""Deriving facts, summaries and vectors."""

from cmem.memory.base import MemoryBase


class Extracting(MemoryBase):
    """Deriving facts, summaries and vectors."""
