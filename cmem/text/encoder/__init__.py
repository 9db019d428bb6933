"""Sentence vectors: a small, fast model for English, and a multilingual one for Chinese and mixed text."""

import re
import threading
from functools import cache, cached_property

from cmem.text.encoder.catalogue import Model, chosen_models
from cmem.text.encoder.runtime import Encoder, Matrix

__all__ = ["Encoder", "Encoders", "Matrix", "Model"]

_NON_LATIN_LETTER = re.compile(r"[^\W\d_\x00-\u024f]")
_loading = threading.Lock()


class Encoders:
    """The models in use, and which one serves a text. None is loaded, or fetched, until some text needs it."""

    def __init__(self, folder: str | None = None) -> None:
        self._folder = folder

    @cached_property
    def models(self) -> tuple[Model, Model]:
        """The model for English, and the one for everything else."""
        return chosen_models(self._folder)

    def model_for(self, text: str) -> Model:
        english, multilingual = self.models
        return english if text.isascii() or not _NON_LATIN_LETTER.search(text) else multilingual

    def load(self, model: Model) -> Encoder:
        with _loading:
            return _shared(model)


@cache
def _shared(model: Model) -> Encoder:
    return Encoder(model)
