"""Writes a BERT model's weights as an int8 ONNX graph, so that running it needs no PyTorch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from safetensors.numpy import load_file

_FUSED = "com.microsoft"
# Seven bits, not eight: processors without VNNI overflow on full-range weights.
_WEIGHT_RANGE = 63


class _Graph:
    """Collects nodes and constants, naming each as it goes."""

    def __init__(self, weights: dict[str, NDArray[Any]], config: dict[str, Any]) -> None:
        self.weights, self.config = weights, config
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def constant(self, value: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def weight(self, name: str) -> str:
        return self.constant(self.weights[name])

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def quantised(self, *layers: str) -> tuple[str, str, str]:
        """The matrix, its scale for each column, and the bias of dense layers laid side by side."""
        matrix = np.concatenate([self.weights[f"{layer}.weight"] for layer in layers]).T
        bias = np.concatenate([self.weights[f"{layer}.bias"] for layer in layers])
        scale = (np.abs(matrix).max(axis=0) / _WEIGHT_RANGE).clip(min=1e-12)
        return self.constant(np.rint(matrix / scale).astype(np.int8)), self.constant(scale), self.constant(bias)

    def dense(self, states: str, *layers: str) -> str:
        matrix, scale, bias = self.quantised(*layers)
        return self.node("DynamicQuantizeMatMul", states, matrix, scale, "", bias, domain=_FUSED)

    def add_and_normalise(self, states: str, residual: str, layer: str) -> str:
        gain, bias = self.weight(f"{layer}.weight"), self.weight(f"{layer}.bias")
        # Two plain operators: the fused SkipLayerNormalization is several times slower on the CPU.
        total = self.node("Add", states, residual)
        return self.node("LayerNormalization", total, gain, bias, epsilon=self.config["layer_norm_eps"])

    def attention(self, states: str, layer: str) -> str:
        matrix, scale, bias = self.quantised(*(f"{layer}.{part}" for part in ("query", "key", "value")))
        rounded, step, zero = (f"{states}_{part}" for part in ("rounded", "step", "zero"))
        self.nodes.append(helper.make_node("DynamicQuantizeLinear", [states], [rounded, step, zero]))
        heads = self.config["num_attention_heads"]
        return self.node("QAttention", rounded, matrix, bias, step, scale, "", zero, domain=_FUSED, num_heads=heads)

    def block(self, states: str, layer: str) -> str:
        attended = self.dense(self.attention(states, f"{layer}.attention.self"), f"{layer}.attention.output.dense")
        states = self.add_and_normalise(attended, states, f"{layer}.attention.output.LayerNorm")
        widened = self.node("Gelu", self.dense(states, f"{layer}.intermediate.dense"), domain=_FUSED)
        return self.add_and_normalise(self.dense(widened, f"{layer}.output.dense"), states, f"{layer}.output.LayerNorm")


def convert(source: Path, adapter: Path | None, target: Path) -> None:
    """Write `model.onnx` and the two embedding tables into `target`, from a model folder in the hub's layout.

    The tables stay outside the graph so that they can be memory-mapped: a query touches only a few rows.
    """
    config = json.loads((source / "config.json").read_bytes())
    if config.get("model_type") != "bert":
        raise ValueError(f"it is a {config.get('model_type')} model, and only BERT models are supported")
    weights = {
        name.removeprefix("bert."): value.astype(np.float32, copy=False)
        for name, value in load_file(source / "model.safetensors").items()
    }
    if adapter:
        _adapt(weights, adapter)
    np.save(target / "words.npy", weights["embeddings.word_embeddings.weight"].astype(np.float16))
    positions = weights["embeddings.position_embeddings.weight"] + weights["embeddings.token_type_embeddings.weight"][0]
    np.save(target / "positions.npy", positions)

    graph = _Graph(weights, config)
    states = graph.add_and_normalise("words", "positions", "embeddings.LayerNorm")
    for number in range(config["num_hidden_layers"]):
        states = graph.block(states, f"encoder.layer.{number}")
    shape: list[int | str] = [1, "tokens", config["hidden_size"]]
    words, places, output = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape) for name in ("words", "positions", states)
    )
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", [words, places], [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=9,
    )
    onnx.save(model, target / "model.onnx")


def _adapt(weights: dict[str, NDArray[Any]], adapter: Path) -> None:
    """Add a low-rank update to the dense layers. Merged in, it costs nothing at run time."""
    with np.load(adapter) as factors:
        for layer in {name.rpartition(".")[0] for name in factors}:
            up, down = (factors[f"{layer}.{part}"].astype(np.float32) for part in ("up", "down"))
            weights[f"{layer}.weight"] = weights[f"{layer}.weight"] + up @ down
