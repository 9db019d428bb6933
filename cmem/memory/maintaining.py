"""Erasing, checking and counting."""

from cmem.memory.base import MemoryBase


class Maintaining(MemoryBase):
    """Erasing, checking and counting."""
