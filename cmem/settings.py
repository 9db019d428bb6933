"""Everything that can be set, with its default. A TOML file of the same names overrules them."""

import os
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from cmem.errors import InputError

Extractor = Literal["local", "claude", "hybrid"]
Count = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, le=1)]
Amount = Annotated[float, Meta(ge=0)]


class _Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class ClaudeSettings(_Section, frozen=True, kw_only=True):
    """The remote model, which runs only when asked for. Prices are dollars a million tokens, for unlisted models."""

    model: str = "claude-haiku-5-5"
    base_url: str | None = None
    concurrency: Count = 4
    max_cost: Amount = 5.0
    input_price: Amount | None = None
    output_price: Amount | None = None


class Settings(_Section, frozen=True, kw_only=True):
    """See docs/settings.md."""

    extractor: Extractor = "local"
    fields: str | None = None
    encoder: str | None = msgspec.field(default_factory=lambda: os.environ.get("CMEM_ENCODER") or None)
    vectors: bool = True
    context_words: Count = 900
    profile_words: Annotated[int, Meta(ge=0)] = 150
    min_confidence: Share = 0.4
    cool_after_days: Count = 180
    wait_seconds: Amount = 120.0
    claude: ClaudeSettings = ClaudeSettings()

    @classmethod
    def load(cls, path: str | Path) -> "Settings":
        """Read a TOML file. Paths in it are relative to the file."""
        try:
            settings = msgspec.toml.decode(Path(path).read_text(encoding="utf-8-sig"), type=cls)
        except (OSError, UnicodeDecodeError, msgspec.DecodeError) as error:
            raise InputError(f"Cannot use the settings in {path}: {error}") from error
        paths = {"fields": settings.fields, "encoder": settings.encoder}
        resolved = {name: str(Path(path).parent / Path(value).expanduser()) for name, value in paths.items() if value}
        return msgspec.structs.replace(settings, **resolved)
