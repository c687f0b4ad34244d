"""Runs trained neural networks, with ONNX Runtime's calls: `import keener as ort`."""

from keener import _engine
from keener._convert import ConvertResult, OutputDifference, convert
from keener._custom import CustomOperator, OpenClKernel, TypedShape
from keener._errors import (
    CancelledError,
    DeviceError,
    Error,
    FileError,
    InvalidInputError,
    InvalidModelError,
    OutOfMemoryError,
    UnsupportedError,
)
from keener._options import (
    ExecutionMode,
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
    get_available_providers,
    get_device,
    set_default_logger_severity,
)
from keener._quantize import QuantizedLayer, QuantizeResult, quantize
from keener._session import InferenceSession, ModelMetadata, NodeArg
from keener._tune import TuneResult, tune

__version__: str = _engine.version()

__all__ = [
    "CancelledError",
    "ConvertResult",
    "CustomOperator",
    "DeviceError",
    "Error",
    "ExecutionMode",
    "FileError",
    "GraphOptimizationLevel",
    "InferenceSession",
    "InvalidInputError",
    "InvalidModelError",
    "ModelMetadata",
    "NodeArg",
    "OpenClKernel",
    "OutOfMemoryError",
    "OutputDifference",
    "QuantizeResult",
    "QuantizedLayer",
    "RunOptions",
    "SessionOptions",
    "TuneResult",
    "TypedShape",
    "UnsupportedError",
    "convert",
    "get_available_providers",
    "get_device",
    "quantize",
    "set_default_logger_severity",
    "tune",
]
