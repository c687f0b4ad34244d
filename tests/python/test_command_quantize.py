"""keener quantize: the folders that it reads, what it prints, and what it refuses."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from command import assert_mentions, error_of, json_of, launch, text_of
from nnef_support import write_model
from onnx_models import floats
from PIL import Image
from quantize_support import View, convolutional, encoder, error_in_onnxruntime, token_feeds
from small_models import saved

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

IMAGES = floats(10, 3, 8, 8)
COMMAND = ("quantize", "model.onnx", "--calibration", "samples", "-o", "int8.onnx")


def put(name, array):
    path = Path("samples", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, array)
    elif path.suffix == ".pb":
        onnx.save_tensor(onnx.numpy_helper.from_array(array), path)
    else:
        Image.fromarray(array).save(path)


@pytest.fixture
def arrays():
    saved(convolutional())
    for index, image in enumerate(IMAGES):
        put(f"{index}.npy", image[np.newaxis])


def test_json(arrays):
    report = json_of(*COMMAND, "--method", "mse", "--max-error", 0.5, "--threads", 1)
    error = error_in_onnxruntime(onnx.load("int8.onnx"), convolutional(), x=IMAGES[4::5])
    assert report == {
        "output": "int8.onnx",
        "method": "mse",
        "calibration_samples": 8,
        "held_out_samples": 2,
        "error": pytest.approx(error, rel=0.1),
        "agreement": 1,
        "layers": [
            {"name": name, "op": op, "type": "int8", "error": pytest.approx(0.02, abs=0.019)}
            for name, op in [("stem", "Conv"), ("block", "Conv"), ("y", "Gemm")]
        ],
        "warnings": [],
    }


def test_samples_for_an_nnef_integer_input_may_have_any_width():
    rows = np.random.default_rng(0).integers(0, 20, (5, 4))
    body = "x = gather(table, i, axis = 0); y = matmul(x, w);"
    write_model(Path("model.nnef"), body, {"i": rows[0]}, table=floats(20, 32), w=floats(32, 16))
    written = []
    for dtype in [np.int64, np.int32]:
        for index, row in enumerate(rows):
            put(f"{index}.npy", row.astype(dtype))
        json_of("quantize", "model.nnef", *COMMAND[2:])
        written.append(Path("int8.onnx").read_bytes())
    assert written[0] == written[1]


def test_text(arrays):
    assert_mentions(
        text_of(*COMMAND),
        "int8  Conv  stem",
        "3 of 3 layers are int8",
        "on 2 held-out samples: relative error 0.0",
        "top-1 agreement 100.0%",
        "wrote int8.onnx",
    )


@pytest.mark.parametrize(
    ("flags", "span"), [((), 1), (("--preprocess", "imagenet"), 0.594 / 0.225 + 0.485 / 0.229)]
)
def test_images_in_folders_by_class(flags, span):
    saved(convolutional())
    for name, level in {"cats/a.PNG": 0, "cats/b.png": 255, "dogs/a.JPEG": 99}.items():
        put(name, np.full((20, 30, 3), level, np.uint8))
    Path("samples/.DS_Store").touch()
    Path("samples/cats/._a.png").touch()
    Path("samples/dogs/again").symlink_to("..")
    assert json_of(*COMMAND, *flags, "--method", "minmax")["calibration_samples"] == 2
    scale, _ = View(onnx.load("int8.onnx")).grids()["x"]
    assert 255 * scale == pytest.approx(span)


def test_other_files_are_skipped_with_a_warning(arrays):
    Path("samples/labels.txt").touch()
    result = launch(*COMMAND)
    assert result.returncode == 0
    assert "warning: skipped 'samples/labels.txt'" in result.stderr


@pytest.mark.parametrize(
    "pattern",
    [
        "{name}/{row}.npy",
        "{row}/{name}.npy",
        "{name}_{row}.npy",
        "sample{row}.{name}.npy",
        "test_data_set_{row}/input_{place}.pb",
    ],
)
def test_several_inputs_in_any_layout_give_one_model(pattern):
    saved(encoder())
    feeds = token_feeds(5)
    for name, array in feeds.items():
        put(f"{name}.npy", array)
    text_of(*COMMAND, "--method", "minmax")
    expected = Path("int8.onnx").read_bytes()

    Path("samples").rename("stacked")
    put("test_data_set_0/output_0.pb", floats(3))
    for place, (name, array) in enumerate(feeds.items()):
        for row in range(5):
            put(pattern.format(name=name, row=row, place=place), array[row : row + 1])
    text_of(*COMMAND, "--method", "minmax")
    assert Path("int8.onnx").read_bytes() == expected


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (["0.npy"], ["'samples/0.npy'", "samples/type_ids/0.npy"]),
        (["ids/0.npy"], ["'samples/ids/0.npy'", "input 'type_ids' is missing"]),
        (["ids/0.npy", "ids/0.pb"], ["'samples/ids/0.npy' and 'samples/ids/0.pb' both"]),
    ],
)
def test_several_inputs_that_do_not_pair_up(files, words):
    saved(encoder())
    for name in files:
        put(name, token_feeds(1)["ids"])
    assert_mentions(error_of(*COMMAND), *words)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (IMAGES[:1, :, :7], "has shape 1x3x7x8, but the model takes N x 3 x 8 x 8"),
        (IMAGES[:1].astype(np.float64), "is float64"),
        (np.where(IMAGES[:1] > 2, np.nan, IMAGES[:1]), "holds a NaN"),
        (np.where(IMAGES[:1] > 2, np.inf, IMAGES[:1]), "infinite"),
    ],
)
@pytest.mark.parametrize("name", ["3.npy", "4.npy"])  # the second is held out
def test_a_bad_sample_is_named_and_nothing_is_written(arrays, name, array, cause):
    put(name, array)
    Path("int8.onnx").write_text("as it was")
    assert_mentions(error_of(*COMMAND), f"'samples/{name}'", cause)
    assert Path("int8.onnx").read_text() == "as it was"


def test_folders_without_samples():
    saved(convolutional())
    assert_mentions(error_of(*COMMAND), "'samples'", "No such file")
    Path("samples").mkdir()
    assert_mentions(error_of(*COMMAND), "'samples' is empty")
    Path("samples/notes.txt").touch()
    assert_mentions(error_of(*COMMAND), "'samples' has no samples")
    Path("samples/cut.npy").touch()
    assert_mentions(error_of(*COMMAND), "'samples/cut.npy'", "empty")
    assert_mentions(error_of(*COMMAND, "--preprocess", "imagenet"), "'samples' has none")


def test_outputs_that_are_refused(arrays):
    onnx.save(convolutional(), "model.onnx", save_as_external_data=True, location="weights")
    for output in ("model.onnx", "./weights"):
        assert_mentions(error_of(*COMMAND[:-1], output), output, "of the float model")
    assert_mentions(error_of(*COMMAND[:-1], "absent/int8.onnx"), "cannot write 'absent/int8.onnx'")


@pytest.mark.parametrize(
    ("arguments", "flag"),
    [
        (COMMAND[:4], "--output"),
        ((*COMMAND[:2], *COMMAND[4:]), "--calibration"),
        ((*COMMAND, "--method", "entropy"), "--method"),
        ((*COMMAND, "--max-error", "0"), "--max-error"),
        ((*COMMAND, "--precision", "bf16"), "--precision"),
    ],
)
def test_wrong_usage(arguments, flag):
    assert flag in error_of(*arguments, status=2)
