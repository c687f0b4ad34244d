"""The benchmark models as NNEF, among Khronos's tools and tract."""

import os
import subprocess
import sys
from pathlib import Path

import nnef
import numpy as np
import onnx
import pytest
import tract
from nnef_support import assert_khronos_accepts

import keener
from bench import networks
from bench.catalog import Variant, model_path
from bench.quantized import feeds_of, int8_model
from bench.recipe import export_missing

pytestmark = pytest.mark.filterwarnings("ignore:NNEF has")

CONVOLUTIONAL = ["resnet18", "mobilenetv2", "efficientnet_b0"]
# The folder test_data/nnef_core of KhronosGroup/OpenVX-cts.
SUITE = Path(os.environ.get("KEENER_NNEF_SUITE", "/nonexistent"))


@pytest.fixture(scope="module", autouse=True)
def _export():
    for name in [*CONVOLUTIONAL, "vit_s16", "minilm"]:
        export_missing(networks.RECIPES[name], list(Variant))


def output_of(model, feeds):
    return keener.InferenceSession(model).run(None, feeds)[0]


def there_and_back(original, folder, feeds):
    shapes = {name: array.shape for name, array in feeds.items()}
    keener.convert(original, folder / "model.nnef", shapes=shapes)
    assert_khronos_accepts(folder / "model.nnef")
    keener.convert(folder / "model.nnef", folder / "back.onnx")
    onnx.checker.check_model(folder / "back.onnx", full_check=True)
    return [
        output_of(path, feeds) for path in [original, folder / "model.nnef", folder / "back.onnx"]
    ]


@pytest.mark.parametrize("variant", [Variant.DYNAMO, Variant.TORCHSCRIPT])
@pytest.mark.parametrize("name", [*CONVOLUTIONAL, "vit_s16", "minilm"])
def test_there_and_back(name, variant, tmp_path):
    expected, *results = there_and_back(model_path(name, variant), tmp_path, feeds_of(name))
    for result in results:
        np.testing.assert_allclose(result, expected, 0, 1e-4)


@pytest.mark.parametrize("name", ["resnet18", "mobilenetv2"])
def test_int8_stays_within_a_step(name, tmp_path):
    expected, *results = there_and_back(int8_model(name), tmp_path, feeds_of(name))
    step = np.diff(np.unique(expected)).min()
    for result in results:
        np.testing.assert_allclose(result, expected, 0, step * 1.001)


@pytest.mark.parametrize("suffix", [".nnef", ".nnef.tgz"])
@pytest.mark.parametrize("name", CONVOLUTIONAL)
def test_tract_runs_ours(name, suffix, tmp_path):
    original, ours, feeds = (
        model_path(name, Variant.STATIC),
        tmp_path / f"m{suffix}",
        feeds_of(name),
    )
    keener.convert(original, ours)
    [result] = tract.nnef().load(str(ours)).into_runnable().run(list(feeds.values()))
    np.testing.assert_allclose(result.to_numpy(), output_of(original, feeds), 0, 1e-4)


@pytest.mark.parametrize("flags", [[], ["--optimize", "--compress"]])
@pytest.mark.parametrize("name", CONVOLUTIONAL)
def test_we_run_khronoss(name, flags, tmp_path):
    original, feeds = model_path(name, Variant.TORCHSCRIPT), feeds_of(name)
    formats = ["--input-format", "onnx", "--output-format", "nnef", "--keep-io-names"]
    paths = ["--input-model", original, "--output-model", tmp_path / "m.nnef"]
    shapes = ["--input-shapes", str({port: array.shape for port, array in feeds.items()})]
    converter = [sys.executable, "-m", "nnef_tools.convert"]
    subprocess.run([*converter, *formats, *paths, *shapes, *flags], check=True)
    [theirs] = tmp_path.iterdir()
    np.testing.assert_allclose(output_of(theirs, feeds), output_of(original, feeds), 0, 1e-4)


@pytest.mark.parametrize("case", sorted(SUITE.glob("*/")), ids=lambda case: case.name)
def test_a_case_of_the_openvx_suite(case):
    def tensor(port):
        with (case / f"{port.name}.dat").open("rb") as file:
            return nnef.read_tensor(file)

    session = keener.InferenceSession(case)
    results = session.run(None, {port.name: tensor(port) for port in session.get_inputs()})
    for result, expected in zip(results, map(tensor, session.get_outputs()), strict=True):
        assert result.shape == expected.shape
        assert np.linalg.norm(result - expected) <= 1e-5 * np.linalg.norm(expected)
