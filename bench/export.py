"""Builds the benchmark models into .cache/models, skipping those that are there already."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from timm.data.imagenet_info import ImageNetInfo

from bench.catalog import LABELS_PATH, TITLES, TRANSFORMERS, Variant, model_path, ncnn_paths
from bench.networks import RECIPES
from bench.recipe import export_missing

IMAGENET_CLASSES = 1000


def write_imagenet_labels() -> None:
    """One line for each class, in the order of a classifier's outputs."""
    classes = ImageNetInfo()
    lines = [f"{classes.index_to_description(index)}\n" for index in range(IMAGENET_CLASSES)]
    LABELS_PATH.parent.mkdir(parents=True, exist_ok=True)
    LABELS_PATH.write_text("".join(lines), encoding="utf-8")


def convert_for_ncnn(model: Path) -> None:
    """With ncnn's own converter, which leaves several other files beside its input."""
    layers, weights = ncnn_paths(model)
    if layers.exists():
        return
    with tempfile.TemporaryDirectory(dir=model.parent) as name:
        link = Path(name, "model.onnx")
        link.symlink_to(model)
        converter = Path(sys.executable).with_name("pnnx")
        subprocess.run([converter, link.name, "fp16=0"], cwd=name, check=True, capture_output=True)
        link.with_suffix(".ncnn.bin").replace(weights)
        link.with_suffix(".ncnn.param").replace(layers)


def main() -> None:
    variants = [variant.value for variant in Variant]
    parser = argparse.ArgumentParser(prog="python -m bench.export", description=__doc__)
    parser.add_argument("--models", nargs="+", choices=TITLES, default=list(TITLES))
    parser.add_argument("--variants", nargs="+", choices=variants, default=variants)
    arguments = parser.parse_args()

    write_imagenet_labels()
    for name in arguments.models:
        for path in export_missing(RECIPES[name], map(Variant, arguments.variants)):
            print(f"built {path}", file=sys.stderr)
        if Variant.STATIC.value in arguments.variants and name not in TRANSFORMERS:
            convert_for_ncnn(model_path(name, Variant.STATIC))


if __name__ == "__main__":
    main()
