"""examples/camera, which is a whole OpenVX program."""

import subprocess

import numpy as np
import pytest
from command import BUILD, DEMO_MODEL
from fashion import read_images, read_labels
from PIL import Image
from profile_support import profiled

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
