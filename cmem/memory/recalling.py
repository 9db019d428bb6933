"""Finding the memories that matter."""

from cmem.memory.base import MemoryBase


class Recalling(MemoryBase):
    """Finding the memories that matter."""
