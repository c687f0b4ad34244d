"""Variables, their updates, custom operations and graph.quant."""

import struct

import numpy as np
import pytest
from command import assert_mentions, json_of
from nnef_support import graph_text, run_model, write_model, write_tensor
from onnx_models import assert_close, floats

import keener

X = np.float32([[1, 2, 3]])


def linear(zero, scale, bits=8, signed=False, symmetric=False):
    return (
        f"zero_point_linear_quantize(zero_point = {zero}, scale = {scale}, bits = {bits}, "
        f"signed = {str(signed).lower()}, symmetric = {str(symmetric).lower()});\n"
    )


@pytest.mark.parametrize("dtype", "f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8 ?".split())
def test_a_variable_of_any_item_type(dtype, tmp_path):
    stored = np.array([[1, 0, 100]], dtype)
    kind = {"f": "scalar", "b": "logical"}.get(stored.dtype.kind, "integer")
    body = f"w = variable<{kind}>(shape = [1, 3], label = 'a/b'); y = x + cast<scalar>(w);"
    write_model(tmp_path, body, {"x": X})
    write_tensor(tmp_path / "a/b.dat", stored)
    assert_close(run_model(tmp_path, x=X), [X + stored.astype(np.float32)])


@pytest.mark.parametrize("label", ["A/B", "/a/b", "a\\\\b", "./a//b"])
def test_labels_share_their_data_however_they_are_spelled(label, tmp_path):
    body = f"""v = variable(shape = [1, 3], label = '{label}');
        w = variable(shape = [1, 3], label = 'a/b'); y = x + v + w;"""
    write_model(tmp_path, body, {"x": X})
    write_tensor(tmp_path / "a/b.dat", X)
    assert_close(run_model(tmp_path, x=X), [3 * X])


@pytest.mark.parametrize(
    ("stored", "cause"),
    [(X.T, "holds 3x1"), (X > 1, "holds bool"), (X.astype(np.int8), "what they stand for")],
)
def test_a_file_that_does_not_suit_its_variable_is_named(stored, cause, tmp_path):
    write_model(tmp_path, "y = x + w;", {"x": X}, w=X)
    write_tensor(tmp_path / "w.dat", stored)
    with pytest.raises(keener.InvalidModelError) as error:
        keener.InferenceSession(tmp_path)
    assert_mentions(error.value, "graph.nnef:7:", "w.dat", cause)


def test_integer_inputs_may_have_any_width(tmp_path):
    index = np.array([2, 0])
    write_model(tmp_path, "y = gather(x, i, axis = 1);", {"x": X, "i": index})
    for dtype in [np.int64, np.int32, np.uint8]:
        assert_close(run_model(tmp_path, x=X, i=index.astype(dtype)), [X[:, index]])


def test_inputs_come_in_the_order_of_the_graphs_list(tmp_path):
    text = graph_text("y = a - b;", {"a": X, "b": X}).replace("( a, b )", "( b, a )")
    (tmp_path / "graph.nnef").write_text(text)
    session = keener.InferenceSession(tmp_path)
    assert [port.name for port in session.get_inputs()] == ["b", "a"]
    assert_close(session.run(None, {"a": 3 * X, "b": X}), [2 * X])


def test_updates_pass_from_one_run_to_the_next(tmp_path):
    body = "new_a = update(a, b + x); new_b = update(b, a); y = a * 10.0; z = copy(new_a);"
    write_model(tmp_path, body, {"x": X}, "y, z", a=X, b=2 * X)
    for _ in range(2):
        session = keener.InferenceSession(tmp_path)
        for a, b in [(1, 2), (3, 1), (2, 3), (4, 2)]:
            assert_close(session.run(None, {"x": X}), [10 * a * X, (b + 1) * X])
    with pytest.raises(keener.UnsupportedError, match=r"'a'.*updated"):
        keener.convert(tmp_path, tmp_path / "model.onnx")


def test_a_declared_operation_is_the_callers_to_supply(tmp_path):
    declaration = (
        "fragment lift(x: tensor<scalar>, by: scalar, at: integer[]) -> (y: tensor<scalar>);"
    )
    body = "y = relu(lift(x, by = -4.0, at = [0, 2]));"
    write_model(tmp_path, body, {"x": X}, fragments=declaration)
    assert [gap["op"] for gap in json_of("inspect", tmp_path)["unsupported"]] == ["lift"]

    def lift(x, by, at):
        return x[:, at] * 2 + by

    def shape_rule(x, by, at):
        return keener.TypedShape(x.dtype, (1, len(at)))

    operator = keener.CustomOperator("lift", shape_rule, lift)
    session = keener.InferenceSession(tmp_path, operators=[operator])
    assert_close(session.run(None, {"x": X}), [np.float32([[0, 2]])])


def test_only_our_own_erf_is_replaced(tmp_path):
    fragment = "fragment erf(x: tensor<scalar>) -> (y: tensor<scalar>) { y = x + 1.0; }"
    write_model(tmp_path, "y = erf(x);", {"x": X}, fragments=fragment)
    assert_close(run_model(tmp_path, x=X), [X + 1])


def quantized(x, scale, zero, lowest, highest):
    return ((np.clip(np.round(x / scale) + zero, lowest, highest) - zero) * scale).astype("f4")


@pytest.mark.parametrize("stores_codes", [True, False])
def test_a_quantised_layer_runs_on_the_integer_kernels(stores_codes, tmp_path):
    x, scales = floats(1, 8, 5, 5), np.float32([0.01, 0.02, 0.03])
    codes = np.random.default_rng(0).integers(-127, 128, (3, 8, 1, 1)).astype(np.int8)
    weights, bias = codes * scales[:, None, None, None], np.int32([[100, -2000, 3]])
    quant = (
        f'"x": {linear(120, 0.03)}"w": {linear(0, scales.tolist(), 8, True, True)}'
        f'"b": {linear(0, [(scales * 0.03).tolist()], 32, True)}"y": {linear(0, 0.1)}'
    )
    stored = codes if stores_codes else weights
    write_model(tmp_path, "y = relu(conv(x, w, b));", {"x": x}, quant=quant, w=stored, b=bias)
    sums = np.einsum("nchw,oc->nohw", quantized(x, 0.03, 120, 0, 255), weights[..., 0, 0])
    expected = quantized(sums + (bias * scales * 0.03)[..., None, None], 0.1, 0, 0, 255)
    assert_close(run_model(tmp_path, x=x), [expected])
    assert "QuantizedConv" in [step["op"] for step in json_of("inspect", tmp_path)["steps"]]


@pytest.mark.parametrize(
    "line",
    [
        linear(3, 0.01, 8, True, True),
        linear(5, 0.3, 4),
        linear(0, 0.001, 12, True),
        linear(300, 0.01),
        "linear_quantize(min = -1.0, max = 1.0, bits = 8);",
        "linear_quantize(min = -1.28, max = 1.27, bits = 8);",
        "min_max_linear_quantize(min = -2.0, max = 2.0, bits = 8, signed=true, symmetric=true);",
        "logarithmic_quantize(max = 2.0, bits = 3);",
        "coarse(step = 0.5);",
    ],
)
def test_a_line_of_graph_quant_means_what_its_operation_does(line, tmp_path):
    x = floats(4, 30) * 2
    coarse = """fragment coarse(x: tensor<scalar>, step: scalar) -> (y: tensor<scalar>)
        { y = floor(x / step) * step; }"""
    write_model(tmp_path / "a", "y = copy(x);", {"x": x}, fragments=coarse, quant=f"'y': {line}")
    write_model(tmp_path / "b", "y = " + line.replace("(", "(x, "), {"x": x}, fragments=coarse)
    assert_close(run_model(tmp_path / "a", x=x), run_model(tmp_path / "b", x=x))


def test_nested_arrays_give_each_channel_its_own_grid(tmp_path):
    x = floats(2, 3, 9)
    quant = f'"y": {linear([[1, 2, 3]], [[0.5, 0.25, 0.125]], 3)}'
    write_model(tmp_path, "y = copy(x);", {"x": x}, quant=quant)
    grid = np.array([[0.5], [0.25], [0.125]]), np.array([[1], [2], [3]])
    assert_close(run_model(tmp_path, x=x), [quantized(x, *grid, 0, 7)])
    (tmp_path / "graph.quant").write_text(f'"y": {linear(0, [0.5, 0.25, 0.125])}')
    with pytest.raises(keener.InvalidModelError, match=r"graph.quant:1:57: .* does not broadcast"):
        keener.InferenceSession(tmp_path)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("linear_quantize(min = -1.0, max = 2.0, bits = 4);", [-1, -0.8, 2]),
        ("linear_quantize(min = -0.1, max = 1.4, bits = 4);", [-0.1, 0, 1.4]),
        ("linear_quantize(min = 0.5, max = 2.0, bits = 4);", [0.5, 0.6, 2]),
        ("logarithmic_quantize(max = 4.0, bits = 4);", [2**-13, 2**-12, 4]),
    ],
)
def test_codes_stand_for_what_their_line_says(line, expected, tmp_path):
    write_model(tmp_path, "y = x * w;", {"x": X}, quant=f'"w": {line}', w=np.uint8([[0, 1, 15]]))
    assert_close(run_model(tmp_path, x=X), [X * np.float32(expected)], tolerance=1e-6)


@pytest.mark.parametrize(
    ("code", "least", "expected"),
    [(2, -1, [-1, -1 + 5 / 255 * 126, 4]), (0x11, 0, [0, 0, 4]), (0x11, -4, [0, 2, -4])],
)
def test_an_old_file_says_itself_what_its_codes_stand_for(code, least, expected, tmp_path):
    write_model(tmp_path, "y = x * w;", {"x": X}, w=np.uint8([[0, 126, 255]]))
    contents = bytearray((tmp_path / "w.dat").read_bytes())
    contents[48:60] = struct.pack("<Iff", code, least, 4)
    (tmp_path / "w.dat").write_bytes(contents)
    assert_close(run_model(tmp_path, x=X), [X * np.float32(expected)])
