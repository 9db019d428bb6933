"""Running one model."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from cmem.errors import EncoderError
from cmem.text.encoder.catalogue import Model
from cmem.text.encoder.preparation import prepared

Matrix = NDArray[np.float32]

_LONGEST_TOKENS = 256
_TEXTS_A_THREAD = 16


class Encoder:
    """Turns texts into unit vectors.

    Each text is run alone. That is as fast as batching on a CPU, and int8 activations are scaled over a whole
    batch, so a text's vector would otherwise depend on its neighbours and on the order in which logs arrived.
    """

    def __init__(self, model: Model) -> None:
        # onnxruntime reports to its maker unless this is set before it loads.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        folder = prepared(model)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        try:
            self._session = onnxruntime.InferenceSession(folder / "model.onnx", options)
            self._words = np.asarray(np.load(folder / "words.npy", mmap_mode="r"))
            self._positions = np.load(folder / "positions.npy")
            tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        except Exception as error:  # onnxruntime's failures share no base class.
            raise EncoderError(
                f"The encoder in {folder} is damaged. Delete that folder to have it made again."
            ) from error
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=min(_LONGEST_TOKENS, len(self._positions)))
        self._tokenizer = tokenizer.compile()

    def encode(self, texts: Sequence[str]) -> Matrix:
        """One row for each text. Split long texts into passages first."""
        distinct = list(dict.fromkeys(texts))
        threads = min(os.cpu_count() or 1, len(distinct) // _TEXTS_A_THREAD)
        if threads > 1:
            with ThreadPoolExecutor(threads) as pool:
                rows = dict(zip(distinct, pool.map(self.encode_one, distinct), strict=True))
        else:
            rows = {text: self.encode_one(text) for text in distinct}
        return np.array([rows[text] for text in texts], np.float32).reshape(len(texts), self._words.shape[1])

    def encode_one(self, text: str) -> Matrix:
        tokens = self._tokenizer.encode(text, encode_special_tokens=True).ids
        feed = {
            "words": self._words[None, tokens].astype(np.float32),
            "positions": self._positions[None, : len(tokens)],
        }
        total: Matrix = self._session.run(None, feed)[0][0].sum(axis=0)
        return total / np.float32(np.sqrt(total @ total))
