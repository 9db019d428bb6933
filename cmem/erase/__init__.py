"""Forgetting: choosing what goes, removing all that derives from it, and drawing conclusions from what is left."""

from cmem.erase.derived import closure

__all__ = ["closure"]
