"""Pretrained int8 ResNet-18 on the VTA, beside the CPU, on crops of photographs."""

import numpy as np
import onnx
import pytest
from command import json_of
from nic_support import card
from onnxruntime import quantization
from photographs import MODEL, Reader, crops, require_pretrained

import keener

TEST = crops(25, seed=2)


@pytest.fixture(scope="module", params=["keener", "onnxruntime"])
def model(request, tmp_path_factory):
    require_pretrained()
    path = tmp_path_factory.mktemp("vta") / "int8.onnx"
    if request.param == "keener":
        keener.quantize(MODEL, Reader(), path)
    else:
        quantization.quantize_static(MODEL, path, Reader(), per_channel=True)
    return path


def test_every_convolution_and_the_dense_layer_run_on_it_without_a_race(model):
    steps = json_of("inspect", model, "--device", "vta")["steps"]
    layers = [step["device"] for step in steps if step["op"].endswith(("Conv", "MatMul"))]
    assert layers == ["vta"] * 21
    with card("--check") as nic:
        checked = keener.InferenceSession(model, device=f"vta:{nic.url}").run(None, TEST[0])
    np.testing.assert_array_equal(
        checked, keener.InferenceSession(model, device="vta").run(None, TEST[0])
    )


def layers_of(model):
    """Each part of the model that leads from bytes to bytes, or to the output."""
    whole = onnx.shape_inference.infer_shapes(onnx.load(model))
    makers = {name: node for node in whole.graph.node for name in node.output}
    cuts = [node.output[0] for node in whole.graph.node if node.op_type == "QuantizeLinear"]

    def sources(name):
        found = set()
        for other in makers[name].input:
            found |= {other} if other in cuts else sources(other) if other in makers else set()
        return found

    extractor = onnx.utils.Extractor(whole)
    for name in [*cuts, "output"]:
        if inputs := sorted(sources(name)):
            feeder = extractor.extract_model(["input"], inputs)
            yield feeder, extractor.extract_model(inputs, [name])


def test_each_layer_is_within_one_step_of_the_cpus(model):
    images = {"input": np.concatenate([feeds["input"] for feeds in TEST[::25]])}
    off, total = 0, 0
    for feeder, layer in layers_of(model):
        given = keener.InferenceSession(feeder.SerializeToString()).run(None, images)
        feeds = {port.name: value for port, value in zip(layer.graph.input, given, strict=True)}
        expected, found = (
            keener.InferenceSession(layer.SerializeToString(), device=device).run(None, feeds)[0]
            for device in ("cpu", "vta")
        )
        if expected.dtype == np.float32:
            np.testing.assert_array_equal(found, expected)
            continue
        assert np.abs(found.astype(int) - expected).max() <= 1
        off, total = off + np.sum(found != expected), total + found.size
    print(f"\n{off} of {total} bytes are one step off")
    assert total > 10**7 and off < total / 1000


def test_top_1_differs_only_where_the_top_two_are_close(model):
    expected, found = (
        np.concatenate([session.run(None, feeds)[0] for feeds in TEST])
        for session in (keener.InferenceSession(model, device=name) for name in ("cpu", "vta"))
    )
    differs = found.argmax(axis=1) != expected.argmax(axis=1)
    margins = expected.max(axis=1) - expected[np.arange(len(TEST)), found.argmax(axis=1)]
    print(f"\ntop-1 agrees on {np.sum(~differs)} of {len(TEST)}; margin {margins.max():.3f}")
    assert differs.mean() <= 0.05
    assert margins.max() < 0.02 * np.ptp(expected)
