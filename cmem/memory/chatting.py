"""Serving a live conversation."""

from cmem.memory.base import MemoryBase


class Chatting(MemoryBase):
    """Serving a live conversation."""
