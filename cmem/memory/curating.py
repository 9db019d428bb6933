"""Inspecting and correcting facts and profiles."""

from cmem.memory.base import MemoryBase


class Curating(MemoryBase):
    """Inspecting and correcting facts and profiles."""
