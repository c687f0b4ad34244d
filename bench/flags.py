"""The flags that the comparisons of tuned models share."""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.tuning import Tuner


def positive_number(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_tuning_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--budget",
        type=positive_number,
        default=60,
        metavar="SECONDS",
        help="for tuning one model for one thread count; default: 60",
    )
    parser.add_argument(
        "--banks",
        type=Path,
        metavar="DIR",
        help="keep the tunings in DIR, and use those that are there; default: a fresh folder",
    )


@contextmanager
def tuner_for(arguments: argparse.Namespace) -> Iterator[Tuner]:
    with tempfile.TemporaryDirectory(prefix="keener-banks-") as fresh_folder:
        yield Tuner(arguments.banks or Path(fresh_folder), arguments.budget)
