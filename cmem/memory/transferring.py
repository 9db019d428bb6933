"""Moving memory between stores."""

from cmem.memory.base import MemoryBase


class Transferring(MemoryBase):
    """Moving memory between stores."""
