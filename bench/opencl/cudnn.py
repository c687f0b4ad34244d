"""Times Keener and PyTorch with cuDNN on the same NVIDIA GPU, and prints a Markdown table."""

import argparse
import copy
import statistics
import time
from collections.abc import Callable
from functools import partial

import torch
from torch import nn

import keener
from bench.accuracy import ERROR_LIMIT, relative_error
from bench.catalog import MODELS_FOLDER, TITLES, Variant, model_path
from bench.inputs import SEED, Array
from bench.markdown import section, verdict
from bench.networks import RECIPES
from bench.recipe import export_missing

MODELS = ("resnet50", "vit_s16")
# Of eager PyTorch's speed, by batch.
TARGETS = {1: 1.0, 32: 0.7}
LAYOUTS = (torch.contiguous_format, torch.channels_last)
FOLDER = MODELS_FOLDER.parent / "opencl"
ROUNDS = 7
RUNS_IN_TURN = 10

# From an array in the host's memory to others there.
Inference = Callable[[], list[Array]]


def _eager(module: nn.Module, images: Array, layout: torch.memory_format) -> Inference:
    return lambda: [module(torch.from_numpy(images).to("cuda", memory_format=layout)).cpu().numpy()]


def _graphed(module: nn.Module, images: Array, layout: torch.memory_format) -> Inference:
    """A CUDA graph replays the kernels without Python, or a launch for each."""
    given = torch.from_numpy(images).to("cuda", memory_format=layout)
    module(given)  # cuDNN chooses its algorithms, which it cannot do in a capture.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = module(given)

    def run() -> list[Array]:
        given.copy_(torch.from_numpy(images).cuda())
        graph.replay()
        return [result.cpu().numpy()]

    return run


def _median_milliseconds(inferences: list[Inference]) -> list[float]:
    times: list[list[float]] = [[] for _ in inferences]
    for _ in range(ROUNDS):
        for infer, own in zip(inferences, times, strict=True):
            for _ in range(RUNS_IN_TURN):
                start = time.perf_counter()
                infer()
                own.append(1e3 * (time.perf_counter() - start))
    return [statistics.median(own) for own in times]


def _row(name: str, module: nn.Module, batch: int, budget: float) -> dict[str, str]:
    model, feeds = model_path(name, Variant.TORCHSCRIPT), RECIPES[name].inputs.sample(batch)
    (images,) = feeds.values()
    shapes = {port: array.shape for port, array in feeds.items()}
    keener.tune(model, budget, device="opencl", shapes=shapes, bank=FOLDER / "bank")
    inferences: list[Inference] = [
        partial(
            keener.InferenceSession(model, device="opencl", bank=FOLDER / bank).run, None, feeds
        )
        for bank in ["no-bank", "bank"]
    ]
    modules = {layout: copy.deepcopy(module).to("cuda", memory_format=layout) for layout in LAYOUTS}
    for way in [_eager, _graphed]:
        inferences += [way(modules[layout], images, layout) for layout in LAYOUTS]

    expected = inferences[-1]()
    error = max(relative_error(infer(), expected) for infer in inferences)
    if error > ERROR_LIMIT:
        raise SystemExit(f"{TITLES[name]}, batch {batch}: the results differ by {error:.1e}")
    untuned, tuned, *peers = _median_milliseconds(inferences)
    eager, graphed = min(peers[: len(LAYOUTS)]), min(peers[len(LAYOUTS) :])
    return {
        "Model": TITLES[name],
        "Batch": str(batch),
        "PyTorch, ms": f"{eager:.2f}",
        "As a CUDA graph, ms": f"{graphed:.2f}",
        "Keener, ms": f"{untuned:.2f}",
        "Tuned, ms": f"{tuned:.2f}",
        "Error": f"{error:.0e}",
        "Over the graph": f"{graphed / tuned:.2f}x",
        "Over PyTorch": f"{eager / tuned:.2f}x",
        "Target": f"{TARGETS[batch]}x {verdict(eager / tuned >= TARGETS[batch])}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.opencl.cudnn", description=__doc__)
    parser.add_argument("--budget", type=float, default=60, help="Keener's seconds for each row")
    arguments = parser.parse_args()
    if not torch.cuda.is_available():
        raise SystemExit("This needs an NVIDIA GPU, and a PyTorch that is built for CUDA.")

    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    torch.set_grad_enabled(False)
    rows = []
    for name in MODELS:
        export_missing(RECIPES[name], [Variant.TORCHSCRIPT])
        torch.manual_seed(SEED)
        module = RECIPES[name].build().module.eval()
        rows += [_row(name, module, batch, arguments.budget) for batch in TARGETS]
    method = f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__} without TF32."
    print(section("OpenCL on a GPU", method, rows))


if __name__ == "__main__":
    main()
