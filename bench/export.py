"""Builds the benchmark models into .cache/models, skipping those that are there already."""

import argparse
import sys

from timm.data.imagenet_info import ImageNetInfo

from bench.catalog import LABELS_PATH, TITLES, TRANSFORMERS, Variant
from bench.networks import RECIPES
from bench.recipe import export_for_ncnn, export_missing

IMAGENET_CLASSES = 1000


def write_imagenet_labels() -> None:
    """One line for each class, in the order of a classifier's outputs."""
    classes = ImageNetInfo()
    lines = [f"{classes.index_to_description(index)}\n" for index in range(IMAGENET_CLASSES)]
    LABELS_PATH.parent.mkdir(parents=True, exist_ok=True)
    LABELS_PATH.write_text("".join(lines), encoding="utf-8")


def main() -> None:
    variants = [variant.value for variant in Variant]
    parser = argparse.ArgumentParser(prog="python -m bench.export", description=__doc__)
    parser.add_argument("--models", nargs="+", choices=TITLES, default=list(TITLES))
    parser.add_argument("--variants", nargs="+", choices=variants, default=variants)
    parser.add_argument("--ncnn", action="store_true", help="also convert for ncnn")
    arguments = parser.parse_args()

    write_imagenet_labels()
    for name in arguments.models:
        for path in export_missing(RECIPES[name], map(Variant, arguments.variants)):
            print(f"built {path}", file=sys.stderr)
        if arguments.ncnn and name not in TRANSFORMERS:
            export_for_ncnn(RECIPES[name])


if __name__ == "__main__":
    main()
