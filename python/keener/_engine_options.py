"""The options that sessions, the tuner and the quantiser share."""

import operator
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from keener import _engine
from keener._errors import InvalidInputError

ShapeSet: TypeAlias = Mapping[str, Sequence[int]]

_MOST_THREADS = 2**31 - 1
_LARGEST_SIZE = 2**63 - 1


def engine_options(
    threads: int,
    device: str,
    precision: str,
    bank: str | os.PathLike[str] | None,
    caller_depth: int = 1,
) -> _engine.Options:
    """`caller_depth` counts the package's functions between this and the user's code."""
    threads = operator.index(threads)
    if not 0 <= threads <= _MOST_THREADS:
        raise InvalidInputError(f"cannot use {threads} threads; give a count, or 0 for all")
    options = _engine.Options(threads, device, precision, os.fspath(bank or ""))
    if notice := options.precision_notice():
        warnings.warn(notice, RuntimeWarning, stacklevel=2 + caller_depth)
    return options


def checked_shapes(shape_set: ShapeSet) -> dict[str, list[int]]:
    wrong = InvalidInputError(
        f"shapes has {shape_set!r}; expected names and sizes, as in {{'input': (1, 3, 224, 224)}}"
    )
    if not isinstance(shape_set, Mapping) or not all(isinstance(name, str) for name in shape_set):
        raise wrong
    try:
        shapes = {name: list(map(operator.index, shape)) for name, shape in shape_set.items()}
    except TypeError:
        raise wrong from None
    if not all(0 <= size <= _LARGEST_SIZE for shape in shapes.values() for size in shape):
        raise wrong
    return shapes
