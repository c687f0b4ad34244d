"""examples/camera, which is a whole OpenVX program."""

import subprocess

import numpy as np
import pytest
from command import BUILD, DEMO_MODEL, launch
from fashion import read_images, read_labels
from PIL import Image
from profile_support import profiled
from tune_support import AMPLE

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

CAMERA = [BUILD / "bin/keener_camera", DEMO_MODEL, "frame.ppm"]


def save_frame(index):
    grey = Image.fromarray(np.uint8(np.rint(read_images()[index, 0] * 255)))
    grey.resize((640, 480), Image.Resampling.NEAREST).convert("RGB").save("frame.ppm")


@pytest.mark.parametrize(("label", "name"), [(1, "trouser"), (8, "bag"), (9, "ankle boot")])
def test_it_names_what_a_frame_shows(label, name):
    save_frame(np.argmax(read_labels() == label))
    assert subprocess.check_output(CAMERA, text=True) == name + "\n"


def test_a_missing_model_is_named():
    save_frame(0)
    command = [CAMERA[0], "missing.onnx", "frame.ppm"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 1 and "missing.onnx" in result.stderr


def test_the_profiler_shows_its_vision_nodes_as_one_step_beside_the_networks():
    save_frame(0)
    steps = {step["name"]: step for step in profiled("--", *CAMERA)["steps"]}
    vision = steps["color_convert+channel_extract+scale_image+image_to_tensor"]
    assert (vision["schedule"], vision["count"]) == ("in bands", 1)
    assert steps["pick_class"]["nodes"] == ["example.pick_class"]
    assert "Conv" in steps


def test_an_imported_model_takes_its_schedules_from_the_bank_or_from_itself(monkeypatch):
    def untuned_steps(model):
        steps = profiled("--", CAMERA[0], model, "frame.ppm")["steps"]
        return sum(step["is_untuned"] for step in steps)

    save_frame(0)
    at_first = untuned_steps(DEMO_MODEL)
    assert launch("tune", DEMO_MODEL, "--budget", AMPLE, "-o", "tuned.onnx").returncode == 0
    assert untuned_steps(DEMO_MODEL) < at_first
    monkeypatch.setenv("TUNE_BANK_PATH", "empty")
    assert untuned_steps("tuned.onnx") < at_first == untuned_steps(DEMO_MODEL)
