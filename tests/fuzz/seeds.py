"""Writes the fuzzers' first inputs: `python seeds.py FOLDER` fills a subfolder for each."""

import gzip
import itertools
import json
import sys
from pathlib import Path

import nnef_cases
import nnef_support
import numpy as np
import odd_constructs
import onnx_suite

MOST_BYTES = 4096


def models():
    for case in onnx_suite.CASES:
        if not onnx_suite.left_out_because(case):
            yield case.model
            yield onnx_suite.with_constant_parameters(case, open_sizes=False)[0]
    for construct in odd_constructs.CONSTRUCTS:
        yield construct.model


def arrays():
    types = ["?", "i1", "<u2", ">i4", "<i8", "<f2", "<f4", ">f8", "V2"]
    for dtype, shape, order in itertools.product(types, [(), (0, 2), (3,), (2, 3, 2)], "CF"):
        yield np.zeros(shape, dtype, order)


def nnef_texts():
    for case in nnef_cases.CASES:
        yield nnef_support.graph_text(case.body, case.inputs, case.outputs)
    fragments = """fragment f<? = scalar>(x: tensor<?>, n: (integer, string)[] = [(2, 'a')])
        -> (y: tensor<?>, z: tensor<?>[]) {
            y = x if length_of(n) > 1 || 'a' in ['b'] else f(x, n = n * 2)[0];
            z = [for i in range_of(n[0:]), j in n if logical(j[0] ^ 2) yield copy<?>(y)];
        }
        fragment g(x: tensor<scalar>) -> (y: tensor<scalar>);"""
    weights = "".join(f"{n} = variable(shape = [2, 2], label = '{n}');" for n in "wq")
    lines = [
        "zero_point_linear_quantize(zero_point = [1, 2], scale = 0.5, bits = 8, signed = true,"
        " symmetric = false);",
        "linear_quantize(min = 0.0, max = [[2.0, 3.0]], bits = 8);",
        "logarithmic_quantize(max = 2.0, bits = 4);",
    ]
    bodies = ["y, [z] = f(-x * q);", "y = update(w, x + q);", "y = linear(x, q, w);", "y = g(q);"]
    for body, line in itertools.product(bodies, lines):
        text = nnef_support.graph_text(weights + body, {"x": np.zeros((2, 2))}, "y", fragments)
        yield text + "\0" + "".join(f"'{name}': {line}" for name in "xqy")


def field(number, payload):
    """Of a protobuf message. The payload must be under 128 bytes."""
    return bytes([number << 3 | 2, len(payload)]) + payload


def requests():
    yield b"/v2/models/a%20b/versions/1/infer?x"
    for datatype, size in [("FP32", 4), ("FP16", 2), ("INT8", 1), ("UINT64", 8), ("BOOL", 1)]:
        given = {"name": "x", "datatype": datatype, "shape": [1, 2]}
        wanted = {"name": "x", "parameters": {"classification": 1, "binary_data": True}}
        options = {"priority": 1, "timeout": 9, "binary_data_output": False, "sequence_id": 0}
        text = json.dumps(
            {"id": "a", "inputs": [given | {"data": [[0, 1]]}], "parameters": options}
        )
        yield text.encode()
        yield gzip.compress(text.encode())
        binary = given | {"parameters": {"binary_data_size": 2 * size}}
        yield json.dumps({"inputs": [binary], "outputs": [wanted]}).encode() + bytes(1 + 2 * size)

        head = field(1, b"x") + field(2, datatype.encode()) + field(3, b"\1\2")
        classes = field(2, field(1, b"classification") + field(2, b"\x10\1"))
        yield field(5, head) + field(6, field(1, b"x") + classes) + field(7, bytes(2 * size))
        typed = field(1, b"\0\1") + field(2, b"\0\1") + field(5, b"\0\1") + field(6, bytes(8))
        yield field(1, b"model") + field(5, head + field(5, typed))


def main(folder):
    for kind in ("dat", "nnef", "onnx", "npy", "request"):
        (folder / kind).mkdir(parents=True, exist_ok=True)
    for index, model in enumerate(models()):
        if model.ByteSize() <= MOST_BYTES:
            (folder / "onnx" / f"seed{index}").write_bytes(model.SerializeToString())
    for index, text in enumerate(nnef_texts()):
        (folder / "nnef" / f"seed{index}").write_text(text)
    for index, dtype in enumerate(["?", "i1", "u2", "i4", "u8", "f2", "f4", "f8"]):
        array = np.ones((2, 3, 1)[: index % 4], dtype)
        nnef_support.write_tensor(folder / "dat" / f"seed{index}", array, dtype in ("i1", "u2"))
    for index, request in enumerate(requests()):
        (folder / "request" / f"seed{index}").write_bytes(request)
    for index, array in enumerate(arrays()):
        with (folder / "npy" / f"seed{index}").open("wb") as file:
            np.lib.format.write_array(file, array, version=(index % 3 + 1, 0))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
