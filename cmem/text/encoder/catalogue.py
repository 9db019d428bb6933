"""The default models, and how a model becomes a folder that is ready to run."""

import hashlib
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from cmem.errors import EncoderError
from cmem.records import content_id

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
# Raise this when a change to the graph alters the vectors.
_GRAPH_VERSION = 1


@dataclass(frozen=True)
class Model:
    """A model on the Hugging Face hub. `sha256` is that of its weights, by which a copy in a folder is known."""

    repository: str
    revision: str
    sha256: str

    @property
    def name(self) -> str:
        return self.repository.rpartition("/")[2]

    @property
    def id(self) -> str:
        """The tag on its vectors."""
        return f"{self.name}@{self.revision[:8]}.{_GRAPH_VERSION}"


ENGLISH = Model(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
)
MULTILINGUAL = Model(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
)
