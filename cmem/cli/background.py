"""Ending a command that has been extracting in the background."""

from cmem import Memory
from cmem.cli.output import PARTLY_FAILED, warn


def finish_background(memory: Memory) -> int:
    """Close the memory, and give the exit status."""
    from cmem.chat.background import BackgroundError

    try:
        memory.close()
    except BackgroundError as error:
        warn(f"Not done: {error}")
        return PARTLY_FAILED
    return 0
