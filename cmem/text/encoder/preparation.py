"""Turning a model into a folder that is ready to run. It happens once; from then on the network is never used."""

import os
import shutil
import tempfile
from pathlib import Path

from cmem.errors import EncoderError
from cmem.text.encoder.catalogue import MODEL_FILES, Model


def prepared(model: Model) -> Path:
    """The folder with the model's graph, embedding tables and tokenizer."""
    target = _cache_folder() / model.id
    if not target.is_dir():
        _prepare(model, model.folder or download(model), target)
    return target


def is_prepared(model: Model) -> bool:
    return (_cache_folder() / model.id).is_dir()


def download(model: Model) -> Path:
    """The model's files in the hub client's cache, fetched with a progress bar unless they are there already."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    try:
        paths = [hf_hub_download(model.repository, name, revision=model.revision) for name in MODEL_FILES]
    except Exception as error:  # The hub client's failures share no base class.
        raise EncoderError(
            f"Cannot fetch the sentence encoder {model.repository} from huggingface.co ({type(error).__name__}). "
            "Check the connection and try again, or download it elsewhere and name its folder in CMEM_ENCODER."
        ) from error
    return Path(paths[0]).parent


def _prepare(model: Model, source: Path, target: Path) -> None:
    from safetensors import SafetensorError

    from cmem.text.encoder.graph import convert

    try:
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Built aside and renamed, so that neither a crash nor a second process can leave half a model.
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            draft = Path(scratch) / "model"
            draft.mkdir()
            convert(source, model.fitted("adapter"), draft)
            shutil.copyfile(source / "tokenizer.json", draft / "tokenizer.json")
            draft.rename(target)
    except (OSError, ValueError, KeyError, SafetensorError) as error:
        if not target.is_dir():
            raise EncoderError(f"Cannot prepare the sentence encoder in {source} for use: {error}") from error


def _cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("CMEM_CACHE") or user_cache_path("cmem")) / "encoders"
