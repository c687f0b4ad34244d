"""The engines behind one interface, each in its best ordinary setup for low latency."""

import importlib
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol, TypeAlias

import numpy as np

from bench.catalog import ncnn_paths
from bench.inputs import Array, Feeds

# The arrays that come back are valid until the next call.
Runner: TypeAlias = Callable[[Feeds], Sequence[Array]]


class Engine(Protocol):
    """Making one imports its library, so that `open` costs only what the model costs."""

    version: str

    def open(self, model: Path, threads: int, precision: str = "f32") -> Runner: ...


class Keener:
    def __init__(self) -> None:
        self._library = importlib.import_module("keener")
        self.version: str = getattr(self._library, "__version__", "")

    def open(self, model: Path, threads: int, precision: str = "f32") -> Runner:
        session = self._library.InferenceSession(str(model), threads=threads, precision=precision)
        return lambda feeds: session.run(None, feeds)


class OnnxRuntime:
    def __init__(self) -> None:
        self._library = importlib.import_module("onnxruntime")
        self.version: str = self._library.__version__

    def open(self, model: Path, threads: int, precision: str = "f32") -> Runner:
        if precision != "f32":
            raise ValueError(f"ONNX Runtime has no {precision} on the CPU")
        options = self._library.SessionOptions()  # every graph optimisation is on by default
        options.intra_op_num_threads = threads
        session = self._library.InferenceSession(
            str(model), options, providers=["CPUExecutionProvider"]
        )
        return lambda feeds: session.run(None, feeds)


class OpenVino:
    def __init__(self) -> None:
        # Importing the optional model converter uploads a usage report; None makes it absent.
        sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
        library = importlib.import_module("openvino")
        self.version: str = library.__version__.partition("-")[0]
        self._core = library.Core()
        self._core.get_versions("CPU")  # loads the CPU plugin, which is part of the import

    def open(self, model: Path, threads: int, precision: str = "f32") -> Runner:
        settings = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_PRECISION_HINT": precision,  # the default is bf16 where the CPU has it
            "INFERENCE_NUM_THREADS": threads,
            "ENABLE_HYPER_THREADING": True,  # or two virtual CPUs of one core get one thread
        }
        request = self._core.compile_model(str(model), "CPU", settings).create_infer_request()
        return lambda feeds: request.infer(feeds, share_inputs=True, share_outputs=True).to_tuple()


class Ncnn:
    """Runs what `bench.export --ncnn` converted from a one-input network's TorchScript export."""

    def __init__(self) -> None:
        self._library = importlib.import_module("ncnn")
        self.version: str = self._library.__version__

    def open(self, model: Path, threads: int, precision: str = "f32") -> Runner:
        if precision != "f32":
            raise ValueError(f"ncnn is not set up for {precision} here")
        network = self._library.Net()
        network.opt.num_threads = threads
        for narrow in ("fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_storage"):
            setattr(network.opt, f"use_{narrow}", False)
        layers, weights = ncnn_paths(model)
        if network.load_param(str(layers)) != 0 or network.load_model(str(weights)) != 0:
            raise OSError(f"ncnn cannot load {layers}")

        def run_one(image: Array) -> Array:
            with network.create_extractor() as extractor:
                extractor.input("in0", self._library.Mat(image))
                return np.array(extractor.extract("out0")[1])

        # ncnn has no batches.
        return lambda feeds: [np.stack([run_one(image) for image in next(iter(feeds.values()))])]


REFERENCE = "onnxruntime"
OPENVINO = "openvino"
# It has a column and a target of its own, and is never "the faster peer".
NCNN = "ncnn"
# These differ only in the bank that their processes are given.
UNTUNED = "keener"
TUNED = "keener-tuned"
ENGINES: dict[str, Callable[[], Engine]] = {
    UNTUNED: Keener,
    TUNED: Keener,
    OPENVINO: OpenVino,
    REFERENCE: OnnxRuntime,
    NCNN: Ncnn,
}
