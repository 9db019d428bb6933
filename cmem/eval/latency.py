"""Timing recall against a fixed workload, so that the figure belongs to the code and not to the machine."""

import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import geometric_mean
from time import perf_counter, thread_time
from typing import NamedTuple, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

T = TypeVar("T")

_QUERIES = 60
_LEAST_ROUNDS = 5
_LEAST_TIMINGS = 40


class Timing(NamedTuple):
    """The seconds that one query took in each round, and those of the calibration that ran right after it."""

    recall: Sequence[float]
    calibration: Sequence[float]


def relative_latency(timings: Sequence[Timing]) -> float:
    """How many calibrations a recall takes.

    Noise only ever adds time, so each query counts by its best round. The mean is geometric because a median
    would jump between the two encoders' queries, which differ in cost.
    """
    return geometric_mean(min(timing.recall) / min(timing.calibration) for timing in timings)


def time_recalls(recalls: Sequence[Callable[[], object]]) -> list[Timing]:
    """Time an even spread of the recalls, turn about with the calibration, so that both meet the same load."""
    sample = [recalls[int(at)] for at in np.linspace(0, len(recalls) - 1, min(len(recalls), _QUERIES))]
    rounds = max(_LEAST_ROUNDS, _LEAST_TIMINGS // len(sample))
    calibration = _Calibration()
    timings = []
    # NumPy's threads spin while they wait for each other, which on a busy machine takes longer than the work.
    with threadpool_limits(1):
        for recall in sample:
            pairs = [(_own_seconds(recall), _own_seconds(calibration.run)) for _ in range(rounds)]
            timings.append(Timing(*zip(*pairs, strict=True)))
    return timings


def timed(work: Callable[[], T]) -> tuple[T, float]:
    """The work's result, and the seconds that it took."""
    start = perf_counter()
    return work(), perf_counter() - start


def _own_seconds(work: Callable[[], object]) -> float:
    """The work's time, less the turns that other processes took on its core, where the system tells them apart.

    Work that never chose to wait took just its CPU time. If it slept or did I/O, the clock on the wall counts.
    """
    if sys.platform != "linux":
        return timed(work)[1]
    from resource import RUSAGE_THREAD, getrusage

    waits, start = getrusage(RUSAGE_THREAD).ru_nvcsw, thread_time()
    _, seconds = timed(work)
    computing = thread_time() - start
    return computing if getrusage(RUSAGE_THREAD).ru_nvcsw == waits else seconds


class _Calibration:
    """The kinds of work that a recall does, in none of cmem's code: int8 layers, small arrays and string handling.

    Processors differ most at int8 arithmetic, so it has about the share here that it has in a recall. Any change
    here makes saved latencies meaningless: raise the baseline's version with it.
    """

    _WIDTH, _WIDENED, _LAYERS, _TOKENS = 384, 1536, 8, 24
    _WORD = re.compile(r"\w+")

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._network = self._int8_network()
        self._tokens = self._random.random((self._TOKENS, self._WIDTH), np.float32)
        self._rows = self._random.random((16, 200), np.float32)
        self._lines = [" ".join(f"w{word}" for word in self._random.integers(400, size=12)) for _ in range(300)]

    def run(self) -> None:
        self._network(self._tokens)
        for row in self._rows:
            np.argsort(-(self._rows * (row - row.mean()) / row.std()).sum(axis=0))
        counts = Counter(word for line in self._lines for word in self._WORD.findall(line))
        sorted(self._lines, key=lambda line: sum(counts[word] for word in line.split()))

    def _int8_network(self) -> Callable[[np.ndarray], object]:
        # onnxruntime reports to its maker unless this is set before it loads.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from onnx import TensorProto, helper, numpy_helper

        shapes = [(self._WIDTH, self._WIDENED), (self._WIDENED, self._WIDTH)] * self._LAYERS
        constants = [numpy_helper.from_array(np.array(1e-3, np.float32), "scale")]
        nodes = []
        for at, shape in enumerate(shapes):
            constants.append(numpy_helper.from_array(self._random.integers(-63, 64, shape, np.int8), f"w{at}"))
            inputs = [f"x{at}", f"w{at}", "scale"]
            nodes.append(helper.make_node("DynamicQuantizeMatMul", inputs, [f"x{at + 1}"], domain="com.microsoft"))
        first, last = (helper.make_tensor_value_info(f"x{at}", TensorProto.FLOAT, None) for at in (0, len(shapes)))
        model = helper.make_model(
            helper.make_graph(nodes, "calibration", [first], [last], constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
            ir_version=9,
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        return lambda tokens: session.run(None, {"x0": tokens})
