"""Long-term memory for LLM chat applications."""

from cmem.errors import CmemError
from cmem.memory import Memory
from cmem.settings import Settings

__all__ = ["CmemError", "Memory", "Settings"]
