"""Translating between ONNX and NNEF."""

import os
import warnings
from dataclasses import dataclass

from keener import _engine
from keener._engine_options import ShapeSet, checked_shapes
from keener._errors import InvalidInputError


@dataclass(frozen=True, kw_only=True)
class OutputDifference:
    name: str
    largest_difference: float
    largest_value: float
    """The largest finite magnitude in the original's output."""


@dataclass(frozen=True, kw_only=True)
class ConvertResult:
    differences: tuple[OutputDifference, ...]
    """Between the two models, on one random sample. Empty if that does not suit the original."""


def convert(
    model: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    shapes: ShapeSet | None = None,
) -> ConvertResult:
    """Writes the model in the form that the output's suffix names, without the GIL.

    That is `.onnx`, `.nnef` for a folder, `.nnef.tgz` or `.nnef.tar`. NNEF has no open dimensions,
    so `shapes` must fix any. Where it can only approximate the model, a warning says so.
    """
    if isinstance(model, bytes | bytearray | memoryview):
        raise InvalidInputError("convert takes a model's path; save the bytes to a file first")
    differences, messages = _engine.convert(
        os.fspath(model), os.fspath(output), checked_shapes(shapes or {})
    )
    for message in messages:
        warnings.warn(message, stacklevel=2)
    return ConvertResult(
        differences=tuple(
            OutputDifference(name=name, largest_difference=difference, largest_value=value)
            for name, difference, value in differences
        )
    )
