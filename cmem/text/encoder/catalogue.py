"""Which models there are, and the tag that each puts on its vectors."""

import hashlib
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cmem.errors import EncoderError

MODEL_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_FITTED = Path(__file__).with_name("fitted")


@dataclass(frozen=True)
class Model:
    """A BERT sentence encoder. `sha256` is that of its weights; `folder` is set if it is not to be downloaded."""

    repository: str
    revision: str
    sha256: str
    folder: Path | None = None

    @property
    def name(self) -> str:
        return self.repository.rpartition("/")[2]

    def fitted(self, part: str) -> Path | None:
        """What cmem has learnt on top of this model: its `adapter`, its `heads` or its `bridge`."""
        path = _FITTED / f"{self.name}.{part}.npz"
        return path if self.sha256 in _DEFAULTS and path.exists() else None

    @cached_property
    def id(self) -> str:
        """Differs whenever the vectors would."""
        adapter = self.fitted("adapter")
        return f"{self.name}@{self.revision[:8]}" + (f"+{zlib.crc32(adapter.read_bytes()):08x}" if adapter else "")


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
_DEFAULTS = {model.sha256: model for model in (ENGLISH, MULTILINGUAL)}


def chosen_models(folder: str | None) -> tuple[Model, Model]:
    """The models for English and for everything else.

    A folder holds either one model, which then serves all text, or the two defaults, each under its own name.
    """
    if folder is None:
        return ENGLISH, MULTILINGUAL
    root = Path(folder).expanduser()
    if all((root / model.name).is_dir() for model in (ENGLISH, MULTILINGUAL)):
        return _in_folder(root / ENGLISH.name), _in_folder(root / MULTILINGUAL.name)
    only = _in_folder(root)
    return only, only


def _in_folder(folder: Path) -> Model:
    if missing := [name for name in MODEL_FILES if not (folder / name).is_file()]:
        raise EncoderError(
            f"The encoder folder {folder} has no {', '.join(missing)}. Put the model's files there, "
            "or unset CMEM_ENCODER and the `encoder` setting to use the default."
        )
    with (folder / "model.safetensors").open("rb") as weights:
        sha256 = hashlib.file_digest(weights, "sha256").hexdigest()
    known = _DEFAULTS.get(sha256, Model("custom", sha256, sha256))
    return Model(known.repository, known.revision, sha256, folder)
