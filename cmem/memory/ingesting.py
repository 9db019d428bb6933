"""Storing messages."""

from cmem.memory.base import MemoryBase


class Ingesting(MemoryBase):
    """Storing messages."""
