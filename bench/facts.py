"""Reads a model's cost, and the origin of its weights, from its ONNX file."""

import math
from dataclasses import dataclass
from pathlib import Path

import onnx

from bench.catalog import WEIGHTS_KEY


@dataclass(frozen=True)
class Facts:
    gflop: float  # two per multiply-add of the matrix products and direct convolutions
    weights: str


def read_facts(static_model: Path) -> Facts:
    """The default exporter records every value's shape, so none has to be inferred."""
    model = onnx.load(static_model)
    graph = model.graph
    shapes = {tensor.name: list(tensor.dims) for tensor in graph.initializer}
    for value in [*graph.input, *graph.value_info, *graph.output]:
        shapes[value.name] = [size.dim_value for size in value.type.tensor_type.shape.dim]
    return Facts(
        gflop=2 * sum(_multiplies(node, shapes) for node in graph.node) / 1e9,
        weights={entry.key: entry.value for entry in model.metadata_props}[WEIGHTS_KEY],
    )


def _multiplies(node: onnx.NodeProto, shapes: dict[str, list[int]]) -> int:
    match node.op_type:
        case "Conv":
            return math.prod(shapes[node.output[0]]) * math.prod(shapes[node.input[1]][1:])
        case "ConvTranspose":
            return math.prod(shapes[node.input[0]]) * math.prod(shapes[node.input[1]][1:])
        case "MatMul":
            return math.prod(shapes[node.output[0]]) * shapes[node.input[0]][-1]
        case "Gemm":
            return math.prod(shapes[node.input[0]]) * shapes[node.output[0]][-1]
        case "Attention":  # queries times keys, then scores times values
            keys = shapes[node.input[1]][-2]
            return keys * (math.prod(shapes[node.input[0]]) + math.prod(shapes[node.output[0]]))
        case _:
            return 0
