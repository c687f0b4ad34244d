"""ONNX to NNEF and back."""

import collections
import warnings

import numpy as np
import onnx
import onnx_suite
import pytest
from command import assert_mentions, json_of
from nnef_support import assert_khronos_accepts, run_khronos, run_model
from onnx_models import assert_close, floats, int64s, parse, run, run_onnxruntime

import keener

pytestmark = pytest.mark.filterwarnings("ignore:NNEF (has|cannot spell)")


def there_and_back(model, folder, **options):
    onnx.save(model, folder / "model.onnx")
    keener.convert(folder / "model.onnx", folder / "model.nnef", **options)
    assert_khronos_accepts(folder / "model.nnef")
    keener.convert(folder / "model.nnef", folder / "back.onnx")
    back = onnx.load(folder / "back.onnx")
    onnx.checker.check_model(back, full_check=True)
    return folder / "model.nnef", back


def plan_of(path):
    return [(step["op"], step["detail"]) for step in json_of("inspect", path)["steps"]]


def test_onnxs_cases_are_right_as_nnef_or_refused_or_come_with_a_warning(tmp_path):
    outcomes = collections.Counter()
    wrong = []
    for case in onnx_suite.CASES:
        # What these stand for is among the others.
        if onnx_suite.left_out_because(case) or "_expanded" in case.name:
            continue
        model, feeds = onnx_suite.with_constant_parameters(case, open_sizes=False)
        onnx.save(model, tmp_path / "case.onnx")
        try:
            with warnings.catch_warnings(record=True) as caveats:
                warnings.simplefilter("always")
                shapes = {name: x.shape for name, x in feeds.items() if isinstance(x, np.ndarray)}
                keener.convert(tmp_path / "case.onnx", tmp_path / "case.nnef", shapes=shapes)
        except keener.UnsupportedError as error:
            assert_mentions(error, "NNEF cannot express")
            outcomes["refused"] += 1
            continue
        try:
            assert_khronos_accepts(tmp_path / "case.nnef")
            results = run_model(tmp_path / "case.nnef", **feeds)
            onnx_suite.assert_outputs(case, results, case.data_sets[0][1])
            outcomes["right"] += 1
        except AssertionError:
            outcomes["approximate"] += 1
            wrong += [] if caveats else [case.name]
    assert wrong == []
    assert outcomes["right"] >= 1150, outcomes
    assert outcomes["approximate"] <= 8, outcomes


BLOCK = """block (float[1, 6, 8] x, bool[1, 1, 1, 6] seen) => (float[1, 6, 8] y) {
    normed = LayerNormalization(x, gain, shift)
    product = MatMul(normed, w)
    sum = Add(product, shift)
    split = Reshape(sum, heads)
    q = Transpose<perm = [0, 2, 1, 3]>(split)
    k = Transpose<perm = [0, 2, 3, 1]>(split)
    scores = MatMul(q, k)
    scaled = Mul(scores, half)
    mask = Where(seen, zero, lowest)
    logits = Add(scaled, mask)
    shares = Softmax(logits)
    mixed = MatMul(shares, q)
    turned = Transpose<perm = [0, 2, 1, 3]>(mixed)
    joined = Reshape(turned, whole)
    wide = MatMul(joined, v)
    y = Gelu(wide)
}"""


def test_a_transformer_block_is_readable_and_fuses_as_before(tmp_path):
    weights = {
        "w": floats(8, 8),
        "v": floats(8, 8, seed=1),
        "gain": floats(8),
        "shift": floats(8) / 2,
    }
    numbers = {"half": np.float32(0.5), "zero": np.float32(0), "lowest": np.float32(-np.inf)}
    model = parse(BLOCK, heads=int64s(1, 6, 2, 4), whole=int64s(1, 6, 8), **weights, **numbers)
    with pytest.warns(UserWarning, match=r"no erf.*1\.5e-07"):
        folder, back = there_and_back(model, tmp_path)
    assert_mentions(
        (folder / "graph.nnef").read_text(), "= layer_norm(", "= attention(", "= gelu_erf("
    )
    feeds = {"x": floats(1, 6, 8), "seen": np.arange(6).reshape(1, 1, 1, 6) < 4}
    expected = run_onnxruntime(model, **feeds)
    assert_close(run_model(folder, **feeds), expected)
    assert_close(run_khronos(folder, *feeds.values()), expected)
    assert_close(run_onnxruntime(back, **feeds), expected)
    assert plan_of(folder) == plan_of(tmp_path / "back.onnx") == plan_of(tmp_path / "model.onnx")


def test_the_erf_fragment_is_as_close_as_it_is_said_to_be(tmp_path):
    x = np.linspace(-6, 6, 20001, dtype=np.float32)
    model = parse("g (float[20001] x) => (float[20001] y) { y = Erf(x) }")
    folder, _ = there_and_back(model, tmp_path)
    rounding = 5e-7
    assert abs(run_khronos(folder, x)[0] - run(model, x=x)[0]).max() < 1.5e-7 + rounding


@pytest.mark.parametrize(
    "node",
    """Gelu Gelu<approximate="tanh"> Swish<alpha=0.5> Mish HardSwish HardSigmoid Softsign Round
    Celu<alpha=2.0> ThresholdedRelu Shrink<bias=0.2> LogSoftmax Cast<to=7>""".split(),
)
def test_a_fragment_means_the_same_to_khronos(node, tmp_path):
    x = np.arange(-20, 20, dtype=np.float32) / 4
    kind = "int64" if "Cast" in node else "float"
    model = parse(f"g (float[40] x) => ({kind}[40] y) {{ y = {node}(x) }}", opset=24)
    folder, _ = there_and_back(model, tmp_path)
    assert "fragment" in (folder / "graph.nnef").read_text()
    assert_close(run_khronos(folder, x), run(model, x=x), tolerance=1e-5)


def test_ports_keep_their_names_and_types(tmp_path):
    model = parse(
        """g (uint8[2, 3] "pixels.1", float16[3] graph_) => (float16[2, 3] "/out:0", int32[2] b) {
            wide = Cast<to = 10>("pixels.1")
            "/out:0" = Mul(wide, graph_)
            at = ArgMax<axis = 1, keepdims = 0>(wide)
            b = Cast<to = 6>(at)
        }"""
    )
    folder, back = there_and_back(model, tmp_path)
    assert (back.graph.input, back.graph.output) == (model.graph.input, model.graph.output)
    feeds = {"pixels.1": np.uint8([[1, 200, 3], [9, 5, 6]]), "graph_": np.float16([1, 0.5, 2])}
    assert_close(run_model(folder, **feeds), run(model, **feeds))


QUANTIZED_FORMS = {
    "pairs": """a = QuantizeLinear(x, s, z)  b = DequantizeLinear(a, s, z)
        f = DequantizeLinear<axis = 0>(w, ws)  c = Conv(b, f)
        d = QuantizeLinear(c, t, z)  e = DequantizeLinear(d, t, z)
        y = MaxPool<kernel_shape = [2, 2]>(e)""",
    "operators": """a = QuantizeLinear(x, s, z)  c = QLinearConv(a, s, z, w, ws, wz, t, z, bias)
        d = MaxPool<kernel_shape = [2, 2]>(c)  y = DequantizeLinear(d, t, z)""",
}


@pytest.mark.parametrize("form", QUANTIZED_FORMS)
def test_a_quantised_model_goes_through_graph_quant(form, tmp_path):
    model = parse(
        f"g (float[1, 4, 6, 6] x) => (float[1, 3, 3, 3] y) {{ {QUANTIZED_FORMS[form]} }}",
        w=np.random.default_rng(0).integers(-127, 128, (3, 4, 3, 3)).astype(np.int8),
        ws=np.float32([0.001, 0.002, 0.003]),
        wz=np.zeros(3, np.int8),
        bias=np.int32([500, -900, 7]),
        s=np.float32(0.03),
        t=np.float32(0.02),
        z=np.uint8(120),
    )
    folder, back = there_and_back(model, tmp_path)
    assert "scale = [0.001, 0.002, 0.003], bits = 8" in (folder / "graph.quant").read_text()
    assert (folder / "w.dat").stat().st_size == 128 + 3 * 4 * 3 * 3
    assert "fragment" not in (folder / "graph.nnef").read_text()
    x = floats(1, 4, 6, 6)
    for results in [run_model(folder, x=x), run(back, x=x)]:
        assert abs(results[0] - run(model, x=x)[0]).max() <= 0.02 * 1.001
    assert "QuantizedConv" in dict(plan_of(folder))


def test_a_line_of_graph_quant_leaves_other_readers_alone(tmp_path):
    model = parse(
        """g (float[9] x) => (float[9] y) {
            r = Relu(x)  same = Reshape(r, nine)  a = QuantizeLinear(same, s)
            b = DequantizeLinear(a, s)  y = Sub(b, r)
        }""",
        s=np.float32(0.4),
        nine=int64s(9),
    )
    folder, _ = there_and_back(model, tmp_path)
    assert_close(run_model(folder, x=floats(9)), run(model, x=floats(9)))


def test_the_result_tells_the_difference(tmp_path):
    model = parse("g (int64[N] x) => (int64[N] y) { y = Add(x, large) }", large=np.array(2**24 + 3))
    onnx.save(model, tmp_path / "model.onnx")
    with pytest.warns(UserWarning, match=r"exact up to 2\^24"):
        result = keener.convert(tmp_path / "model.onnx", tmp_path / "m.nnef", shapes={"x": [50]})
    assert result.differences == (
        keener.OutputDifference(name="y", largest_difference=1, largest_value=2**24 + 4),
    )
