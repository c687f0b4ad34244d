"""Quantised models as ONNX Runtime's tools write them: right, in bytes, and alike on every CPU."""

import numpy as np
import onnx
import pytest
from command import assert_mentions, json_of
from int8_network import IMAGES, network, statically_quantized
from onnx import TensorProto, helper
from onnx_models import assert_close, floats, one_node, parse, run, run_onnxruntime
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

import keener

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

INSTRUCTION_SETS = "portable avx2 avxvnni avx512 avx512vnni avx512bf16 neon neondot".split()
FLOAT_STEPS = {"Conv", "MatMul", "Pipeline", "AveragePool"}


def operators_of_plan():
    steps = json_of("inspect", "model.onnx")["steps"]
    slow = [step for step in steps if step["schedule"] == "reference" and step["shape"]]
    assert slow == []
    return [step["op"] for step in steps]


@pytest.mark.parametrize("form", [QuantFormat.QDQ, QuantFormat.QOperator], ids=str)
@pytest.mark.parametrize("per_channel", [False, True], ids=["per tensor", "per channel"])
@pytest.mark.parametrize(
    ("activations", "weights"),
    [
        (QuantType.QUInt8, QuantType.QInt8),
        (QuantType.QInt8, QuantType.QInt8),
        (QuantType.QUInt8, QuantType.QUInt8),
    ],
    ids=str,
)
def test_a_static_model_stays_in_bytes(form, per_channel, activations, weights):
    model = statically_quantized(
        quant_format=form, per_channel=per_channel, activation_type=activations, weight_type=weights
    )
    operators = operators_of_plan()
    assert not FLOAT_STEPS & set(operators)
    assert operators.count("QuantizedConv") == 5
    # ONNX Runtime's integer kernels saturate on some CPUs, so it judges by the float network.
    (expected,), (found,) = run_onnxruntime(network(), x=IMAGES), run(model, x=IMAGES)
    assert np.abs(found - expected).max() < 0.03 * np.abs(expected).max()
    if form == QuantFormat.QDQ:
        level = np.ptp(np.append(expected, 0)) / 255
        np.testing.assert_allclose(found, run_onnxruntime(model, x=IMAGES)[0], atol=1.1 * level)


def test_a_step_is_named_after_its_layer():
    model = statically_quantized()
    next(node for node in model.graph.node if node.op_type == "Conv").name = "first layer"
    onnx.save(model, "model.onnx")
    steps = json_of("inspect", "model.onnx")["steps"]
    assert (
        next(step for step in steps if step["op"] == "QuantizedConv")["nodes"][0] == "first layer"
    )


def test_every_instruction_set_gives_the_same_bytes(monkeypatch):
    model = statically_quantized(activation_type=QuantType.QUInt8, per_channel=True)
    extreme = np.sign(IMAGES) * np.float32(100)
    answers = set()
    for name in INSTRUCTION_SETS:
        monkeypatch.setenv("KEENER_ISA", name)
        answers.add(b"".join(run(model, x=x)[0].tobytes() for x in (IMAGES, extreme)))
    assert len(answers) == 1


@pytest.mark.parametrize("weight", [-128, 127])
@pytest.mark.parametrize("share", [1, 0.002], ids=["all", "a few"])
def test_extreme_products_do_not_saturate(weight, share, monkeypatch):
    pairs = np.random.default_rng(0).random((500, 70)) < share
    x, w = np.full((9, 1000), 255, np.uint8), np.where(pairs.repeat(2, 0), weight, 3).astype("i1")
    for name in INSTRUCTION_SETS:
        monkeypatch.setenv("KEENER_ISA", name)
        (found,) = run(one_node("MatMulInteger", x, w), x=x)
        np.testing.assert_array_equal(found, x.astype(np.int32) @ w)


@pytest.mark.parametrize("weights", [QuantType.QInt8, QuantType.QUInt8], ids=str)
def test_a_dynamic_model_runs_on_the_integer_kernels(weights):
    quantization.quantize_dynamic(network(), "model.onnx", weight_type=weights)
    operators = operators_of_plan()
    assert (operators.count("QuantizedConv"), operators.count("QuantizedMatMul")) == (5, 1)
    assert "Cast" not in operators
    (expected,), (found,) = run(network(), x=IMAGES), run(onnx.load("model.onnx"), x=IMAGES)
    assert np.abs(found - expected).max() < 0.03 * np.abs(expected).max()


def microsoft_node(op, x, *constants, **attributes):
    return one_node(op, x, *constants, domain="com.microsoft", **attributes)


@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("has_zeros", [False, True])
def test_matmul_nbits(bits, has_zeros):
    random = np.random.default_rng(bits)
    x, scales = floats(2, 3, 40), np.abs(floats(5 * 3)) / 2**bits
    packed = random.integers(256, size=(5, 3, 16 * bits // 8), dtype=np.uint8)
    zeros = random.integers(256, size=5 * -(-3 * bits // 8), dtype=np.uint8) if has_zeros else None
    sizes = {"K": 40, "N": 5, "bits": bits, "block_size": 16}
    model = microsoft_node("MatMulNBits", x, packed, scales, zeros, None, floats(5), **sizes)
    assert_close(run(model, x=x), run_onnxruntime(model, x=x))


def with_nibbles(body, element_type, values):
    model = parse(f"g (float[2, 5] x) => (y) {{ {body} }}", scales=np.abs(floats(3, 3)))
    model.graph.initializer.append(helper.make_tensor("w", element_type, [5, 3], values))
    model.graph.initializer.append(helper.make_tensor("zeros", element_type, [3, 3], values[:9]))
    return model


@pytest.mark.parametrize(
    ("element_type", "lowest"), [(TensorProto.INT4, -8), (TensorProto.UINT4, 0)]
)
def test_weights_of_four_bits_in_blocks(element_type, lowest):
    values, x = list(range(lowest + 15, lowest, -1)), floats(2, 5)
    body = "v = DequantizeLinear<axis = 0, block_size = 2>(w, scales, zeros)  y = MatMul(x, v)"
    model = with_nibbles(body, element_type, values)
    assert_close(run(model, x=x), run_onnxruntime(model, x=x))

    # Read as bytes, its zero point would saturate at the wrong level.
    with pytest.raises(keener.UnsupportedError) as raised:
        run(with_nibbles("y = QuantizeLinear(x, scales, zeros)", element_type, values), x=x)
    assert_mentions(raised.value, "int4", "DequantizeLinear")


SCALE, ZERO = np.float32(0.03), np.uint8(120)
BYTES = np.random.default_rng(0).integers(256, size=(2, 4, 5, 6), dtype=np.uint8)
# Small enough that ONNX Runtime's products cannot saturate.
MATRIX = np.random.default_rng(1).integers(-60, 60, size=(6, 3), dtype=np.int8)
CODED, RESULT = (SCALE, ZERO), (np.float32(0.02), np.uint8(90))


@pytest.mark.parametrize(
    ("op", "x", "constants", "attributes"),
    [
        ("QLinearMul", BYTES, (*CODED, BYTES[0, 0], *CODED, *RESULT), {}),
        ("QLinearLeakyRelu", BYTES, (*CODED, *RESULT), {"alpha": 0.2}),
        ("QLinearSoftmax", BYTES, (*CODED, np.float32(1 / 256), np.uint8(0)), {"opset": 13}),
        (
            "QLinearSoftmax",
            BYTES,
            (*CODED, np.float32(1 / 256), np.uint8(0)),
            {"opset": 11, "axis": 2},
        ),
        ("QLinearGlobalAveragePool", BYTES, (*CODED, *RESULT), {"channels_last": 1}),
        ("QLinearWhere", BYTES > 99, (BYTES, *CODED, BYTES[::-1], *RESULT, *RESULT), {}),
        (
            "QGemm",
            BYTES[0, 0],
            (*CODED, MATRIX, SCALE, np.int8(0), np.int32([9, -700, 0])),
            {"alpha": 0.5},
        ),
        ("MatMulIntegerToFloat", BYTES, (MATRIX, SCALE, floats(3), ZERO, None, floats(3)), {}),
        ("DynamicQuantizeMatMul", floats(2, 6), (MATRIX, SCALE, None, floats(3)), {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_onnx_runtimes_own_operators(op, x, constants, attributes):
    model = microsoft_node(op, x, *constants)
    model.graph.node[0].attribute.extend(
        helper.make_attribute(*item) for item in attributes.items()
    )
    (found,), (expected,) = run(model, x=x), run_onnxruntime(model, x=x)
    assert found.dtype == expected.dtype
    allowed = 1 if found.dtype == np.uint8 else 1e-4
    np.testing.assert_allclose(np.float32(found), np.float32(expected), atol=allowed)


@pytest.mark.parametrize("depth", ["65536", "N"])
def test_a_long_product_of_activations_does_not_wrap(depth):
    text = f"""g (uint8[1, {depth}] a, uint8[{depth}, 1] b) => (uint8[1, 1] y) {{
        left = DequantizeLinear(a, unit) right = DequantizeLinear(b, unit)
        product = MatMul(left, right) y = QuantizeLinear(product, step) }}"""
    model = parse(text, unit=np.float32(1 / 255), step=np.float32(512))
    full = np.full(65536, 255, np.uint8)
    assert run(model, a=full[None], b=full[:, None]) == [128]


def test_an_integer_product_of_two_inputs_is_exact_past_what_floats_hold():
    text = "g (uint8[2, 3, 1001] a, uint8[2, 1001, 5] b) => (int32[2, 3, 5] y)"
    onnx.save(parse(text + " { y = MatMulInteger(a, b) }"), "model.onnx")
    assert operators_of_plan() == ["QuantizedMatMul"]
    a, b = np.full((2, 3, 1001), 255, np.uint8), np.full((2, 1001, 5), 253, np.uint8)
    assert (run(onnx.load("model.onnx"), a=a, b=b)[0] == 1001 * 255 * 253).all()
