"""Converts models to NNEF and back, and compares the three forms' results and times."""

import argparse
import statistics
import tempfile
import warnings
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

import keener
from bench import markdown
from bench.catalog import TITLES, Variant, model_path
from bench.engines import UNTUNED
from bench.measure import LEAST_RUNS_PER_TURN, TURN_SECONDS, interleave, median_ratio
from bench.quantized import feeds_of, int8_model
from bench.remote import RemoteEngine

FLOAT_MODELS = ("resnet18", "mobilenetv2", "vit_s16", "minilm")
ORIGINAL = "ONNX"


def _compare(model: str, original: Path, folder: Path, threads: int, rounds: int) -> dict[str, str]:
    forms = {ORIGINAL: original, "NNEF": folder / "model.nnef", "Back": folder / "back.onnx"}
    with warnings.catch_warnings(action="ignore"):
        keener.convert(original, forms["NNEF"])
    keener.convert(forms["NNEF"], forms["Back"])
    with ExitStack() as stack:
        turns, outputs = {}, {}
        for form, file in forms.items():
            engine = stack.enter_context(RemoteEngine(UNTUNED))
            engine.load(file, threads, "f32")
            outputs[form] = engine.feed(feeds_of(model))[0]
            turns[form] = partial(engine.time, TURN_SECONDS, LEAST_RUNS_PER_TURN)
        seconds = interleave(turns, rounds)
    row = {"ONNX, ms": f"{statistics.median(seconds[ORIGINAL]) * 1e3:.2f}"}
    for form in ["NNEF", "Back"]:
        row[f"{form}, time"] = f"{median_ratio(seconds[form], seconds[ORIGINAL]):.3f}x"
        row[f"{form}, difference"] = f"{np.abs(outputs[form] - outputs[ORIGINAL]).max():.1g}"
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    originals = [(TITLES[m], m, model_path(m, Variant.STATIC)) for m in FLOAT_MODELS]
    originals.append(("ResNet-18, int8", "resnet18", int8_model("resnet18")))
    rows = []
    for title, model, original in originals:
        with tempfile.TemporaryDirectory() as folder:
            figures = _compare(model, original, Path(folder), arguments.threads, arguments.rounds)
        rows.append({"Model": title} | figures)
    method = "Times are over the ONNX original's, and differences the largest in its first output."
    print(markdown.section(f"NNEF, threads: {arguments.threads}", method, rows))


if __name__ == "__main__":
    main()
