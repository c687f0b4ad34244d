"""Keener's quantiser against ONNX Runtime's, on pretrained ResNet-18 and crops of photographs."""

import numpy as np
import onnxruntime
import pytest
from onnxruntime import quantization
from photographs import MODEL, Reader, crops, require_pretrained

import keener

TEST = crops(3, seed=1)


def logits_from(session):
    return np.concatenate([session.run(None, feeds)[0] for feeds in TEST])


def exact_session(path):
    """Without VNNI, ONNX Runtime's int8 kernels saturate unless it is told otherwise."""
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(path, options)


@pytest.fixture(scope="module")
def error_of():
    require_pretrained()
    expected = logits_from(onnxruntime.InferenceSession(MODEL))
    return lambda session: (
        np.linalg.norm(logits_from(session) - expected) / np.linalg.norm(expected)
    )


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    path = tmp_path_factory.mktemp("quantizer") / "keener.onnx"
    keener.quantize(MODEL, Reader(), path)
    return path


def test_both_runtimes_find_the_same_error(ours, error_of):
    in_keener = error_of(keener.InferenceSession(ours))
    print(f"\nKeener's model, in Keener: {in_keener:.4f}")
    assert in_keener == pytest.approx(error_of(exact_session(ours)), rel=0.1)


@pytest.mark.parametrize("method", ["MinMax", "Percentile", "Entropy"])
def test_the_error_is_no_larger_than_with_onnx_runtimes_quantiser(method, ours, error_of, tmp_path):
    theirs = tmp_path / "onnxruntime.onnx"
    quantization.quantize_static(
        MODEL,
        theirs,
        Reader(),
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
        calibrate_method=quantization.CalibrationMethod[method],
    )
    our_error, their_error = error_of(exact_session(ours)), error_of(exact_session(theirs))
    print(f"\nKeener's model: {our_error:.4f}; ONNX Runtime's with {method}: {their_error:.4f}")
    assert our_error <= their_error
