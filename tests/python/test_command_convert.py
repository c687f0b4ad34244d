"""keener convert: what it writes, what it says, and what it will not overwrite."""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from command import DEMO_MODEL, assert_mentions, error_of, json_of, launch, text_of
from nnef_support import assert_khronos_accepts, run_khronos
from onnx_models import assert_close, floats, int64s, parse, run

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

SHAPE = ["--shape", "image=1x1x28x28"]


@pytest.mark.parametrize("name", ["m.nnef", "m.nnef/", "m.nnef.tgz", "m.nnef.tar", "M.TAR.GZ"])
def test_there_and_back(name):
    for source, target in [(DEMO_MODEL, name), (name, "back.onnx")]:
        report = json_of("convert", source, target, *SHAPE)
        assert (report["output"], report["warnings"]) == (target, [])
        [entry] = report["differences"]
        assert entry["largest_difference"] < 1e-5 < entry["largest_value"]
    onnx.checker.check_model("back.onnx", full_check=True)
    assert sorted(os.listdir()) == sorted([name.rstrip("/"), "back.onnx"])


def test_khronos_runs_what_it_writes():
    x = floats(1, 1, 28, 28)
    np.save("x.npy", x)
    said = text_of("convert", DEMO_MODEL, "m.nnef", *SHAPE, "-i", "x.npy")
    assert_mentions(said, "your sample", "largest difference", "wrote m.nnef")
    assert_khronos_accepts("m.nnef")
    assert_close(run_khronos("m.nnef", x), run(onnx.load(DEMO_MODEL), image=x))
    assert "extension" not in Path("m.nnef/graph.nnef").read_text()


def test_open_dimensions_ask_for_a_shape():
    assert "--shape image=Nx1x28x28" in error_of("convert", DEMO_MODEL, "m.nnef")
    assert os.listdir() == []


def test_all_that_nnef_cannot_express_is_named_at_once():
    model = parse(
        """g (float[5] x) => (float[2] y, int64[1, N] z) {
            [best] top, at = TopK(x, k)  y = Relu(top)  [find] where = NonZero(x)  z = Neg(where)
        }""",
        k=int64s(2),
    )
    onnx.save(model, "m.onnx")
    message = error_of("convert", "m.onnx", "m.nnef.tgz")
    assert_mentions(message, "TopK", "'best'", "NonZero", "'find'")
    assert len(message.splitlines()) == 3
    assert os.listdir() == ["m.onnx"]


def test_it_says_so_if_random_inputs_do_not_suit():
    model = parse("g (int64[9] i) => (float[9] y) { y = Gather(t, i) }", t=floats(1))
    onnx.save(model, "m.onnx")
    result = launch("convert", "m.onnx", "m.nnef")
    assert (result.returncode, result.stdout) == (0, "wrote m.nnef\n")
    assert_mentions(result.stderr, "not compared", "--input")


def test_a_folder_is_replaced_only_if_nothing_else_is_in_it():
    text_of("convert", DEMO_MODEL, "m.nnef", *SHAPE)
    text_of("convert", DEMO_MODEL, "m.nnef", "--shape", "image=2x1x28x28")
    assert json_of("inspect", "m.nnef")["inputs"][0]["shape"][0] == 2
    Path("m.nnef/input.dat").write_text("mine")
    assert_mentions(error_of("convert", DEMO_MODEL, "m.nnef", *SHAPE), "would lose", "input.dat")
    assert (os.listdir(), Path("m.nnef/input.dat").read_text()) == (["m.nnef"], "mine")


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("m.txt", "must end in"),
        ("m.onnx", "ONNX already"),
        (DEMO_MODEL, "the model itself"),
        ("no/m.nnef", "No such file"),
        ("no/m.nnef.tgz", "No such file"),
    ],
)
def test_a_wrong_output(output, cause):
    assert cause in error_of("convert", DEMO_MODEL, output, *SHAPE)
    assert os.listdir() == []
