"""The measurements for one thread count, which take a process of their own."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from bench import markdown
from bench.catalog import Variant, model_path
from bench.measure import interleave, median_ratio
from bench.openvx import cases
from bench.openvx.library import Graph, call, make, size
from bench.serving.rig import KEENER

OURS, PEER = "Keener", "OpenCV"


def _median_ms(run: Callable[[], object], seconds: float = 0.04) -> float:
    run()
    # With any more work between two runs, the threads would go to sleep.
    ends = [time.perf_counter()]
    while len(ends) <= 3 or ends[-1] < ends[0] + seconds:
        run()
        ends.append(time.perf_counter())
    # Long enough for either library's threads to stop spinning.
    time.sleep(0.005)
    return 1e3 * float(np.median(np.diff(ends)))


def _mean_difference(case: cases.Case, graph: Graph) -> str:
    if case.result is None:
        return ""
    graph.run()
    ours = case.result.astype(np.int32)
    case.result[:] = 0
    case.peer()
    return f"{np.abs(ours - case.result).mean():.2f}"


def _compare(title: str, chosen: Iterable[cases.Case], rounds: int) -> str:
    rows, ratios = [], []
    for case in chosen:
        with closing(Graph()) as graph:
            case.build(graph)
            difference = _mean_difference(case, graph)
            turns = {OURS: partial(_median_ms, graph.run), PEER: partial(_median_ms, case.peer)}
            times = interleave(turns, rounds)
        ratios.append(median_ratio(times[PEER], times[OURS]))
        row = {f"{name}, ms": f"{statistics.median(own):.3f}" for name, own in times.items()}
        rows.append({"": case.name, **row, "Speed-up": f"{ratios[-1]:.2f}x", "Off by": difference})
    mean = statistics.geometric_mean(ratios)
    return markdown.section(title, f"Geometric mean: {mean:.2f}x.", rows)


def _imported_ms(path: Path) -> float:
    """Loads it afresh, as `keener bench` does, so that one lucky or unlucky load counts once."""
    with closing(Graph()) as graph:
        kernel = make("ImportKernelFromURL", graph.context, b"onnx", bytes(path))
        node = make("CreateGenericNode", graph.handle, kernel)
        for index, shape in enumerate([(224, 224, 3, 1), (1000, 1)]):
            sizes = np.array(shape, np.uintp)
            values = np.random.default_rng(0).random(shape, np.float32)
            tensor = graph.create("Tensor", size(len(shape)), sizes, "TYPE_FLOAT32", 0)
            strides = np.cumprod([values.itemsize, *shape[:-1]], dtype=np.uintp)
            patch = size(len(shape)), None, None, strides, values
            call("CopyTensorPatch", tensor, *patch, "WRITE_ONLY", "MEMORY_TYPE_HOST")
            call("SetParameterByIndex", node, index, tensor)
        return _median_ms(graph.run, 0.3)


def _bench_ms(path: Path) -> float:
    command = [str(KEENER), "bench", str(path), "--json", "--seconds", "0.3"]
    return float(json.loads(subprocess.check_output(command))["median_ms"])


def _network(rounds: int) -> str:
    path = model_path("resnet18", Variant.STATIC)
    turns = {"graph": partial(_imported_ms, path), "bench": partial(_bench_ms, path)}
    times = interleave(turns, rounds)
    row = {f"{name}, ms": f"{statistics.median(own):.2f}" for name, own in times.items()}
    row["Ratio"] = f"{median_ratio(times['graph'], times['bench']):.3f}"
    return markdown.section("Imported ResNet-18", "`vxProcessGraph` and `keener bench`.", [row])


def measure(threads: int, rounds: int, only: str) -> None:
    # Keener takes its thread count from this, when it is first used.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    cv2.setNumThreads(threads)
    print(f"\n# OpenCV {cv2.__version__}, threads: {threads}")
    for title, family in ("Kernels", cases.kernels), ("Chains", cases.chains):
        if chosen := [case for case in family() if only in case.name]:
            print(_compare(title, chosen, rounds), flush=True)
    if only in "ResNet-18":
        print(_network(6 * rounds), flush=True)
