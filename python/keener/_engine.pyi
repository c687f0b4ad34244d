from collections.abc import Callable, Sequence
from enum import Enum
from pathlib import Path
from typing import Any, final

from numpy.typing import NDArray

def version() -> str: ...
def stamp_of(file: Path, /) -> str: ...

class DataType(Enum):
    undefined = 0
    float32 = 1
    float64 = 2
    float16 = 3
    bfloat16 = 4
    int8 = 5
    int16 = 6
    int32 = 7
    int64 = 8
    uint8 = 9
    uint16 = 10
    uint32 = 11
    uint64 = 12
    bool = 13

@final
class Dimension:
    @property
    def size(self) -> int | None: ...
    @property
    def name(self) -> str: ...

@final
class TensorSpec:
    @property
    def name(self) -> str: ...
    @property
    def type(self) -> DataType: ...
    @property
    def shape(self) -> list[Dimension] | None: ...
    @property
    def is_sequence(self) -> bool: ...
    @property
    def is_optional(self) -> bool: ...

@final
class Metadata:
    @property
    def producer(self) -> str: ...
    @property
    def graph_name(self) -> str: ...
    @property
    def domain(self) -> str: ...
    @property
    def description(self) -> str: ...
    @property
    def version(self) -> int: ...
    @property
    def properties(self) -> dict[str, str]: ...

@final
class Options:
    def __init__(self, threads: int, device: str, precision: str, bank: str, /) -> None: ...
    @property
    def memory_limit(self) -> int: ...
    @memory_limit.setter
    def memory_limit(self, value: int) -> None: ...
    def precision_notice(self) -> str: ...
    def add_operator(self, name: str, adapter: object, /) -> None: ...

@final
class Session:
    @staticmethod
    def from_file(model: str, options: Options, /) -> tuple[Session, dict[Path, str]]: ...
    @staticmethod
    def from_bytes(model: bytes | bytearray | memoryview, options: Options, /) -> Session: ...
    @property
    def inputs(self) -> list[TensorSpec]: ...
    @property
    def outputs(self) -> list[TensorSpec]: ...
    @property
    def metadata(self) -> Metadata: ...
    def run(
        self,
        inputs: Sequence[tuple[str, DataType, NDArray[Any] | list[NDArray[Any]]]],
        is_terminated: Callable[[], bool] | None,
        /,
    ) -> list[Any]: ...

@final
class TuneReport:
    @property
    def before_ms(self) -> float: ...
    @property
    def after_ms(self) -> float: ...
    @property
    def seconds(self) -> float: ...
    @property
    def bank_hits(self) -> int: ...
    @property
    def warnings(self) -> list[str]: ...
    def write_model(self, model: str, output: str, /) -> None: ...

def tune(
    model: str, options: Options, budget: float, shape_sets: list[dict[str, list[int]]], /
) -> TuneReport: ...
def convert(
    model: str, output: str, shapes: dict[str, list[int]], /
) -> tuple[list[tuple[str, float, float]], list[str]]: ...
def quantize(
    model: str,
    calibration: str | list[list[tuple[str, DataType, NDArray[Any]]]],
    output: str,
    options: Options,
    shapes: dict[str, list[int]],
    as_imagenet: bool,
    method: str | None,
    max_error: float | None,
    /,
) -> dict[str, Any]: ...
