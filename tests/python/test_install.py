"""The examples in the manual build against an installed Keener, and run."""

import shutil
import subprocess

import pytest
from command import BUILD, DEMO_MODEL, PROJECT
from manual import build_example, scores_from_cpp
from PIL import Image


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder], check=True)
    return folder


def test_the_command(prefix):
    assert "logits" in subprocess.check_output(
        [prefix / "bin/keener", "inspect", DEMO_MODEL], text=True
    )


def test_find_package(tmp_path, prefix):
    assert len(scores_from_cpp(tmp_path, prefix, DEMO_MODEL)) == 10


def test_openvx(tmp_path, prefix):
    shutil.copy(PROJECT / "examples/camera/camera.c", tmp_path)
    build_example(tmp_path, "docs/openvx.md", prefix)
    Image.new("RGB", (64, 48)).save(tmp_path / "black.ppm")
    arguments = [DEMO_MODEL, tmp_path / "black.ppm"]
    printed = subprocess.check_output([tmp_path / "build/camera", *arguments])
    assert printed == subprocess.check_output([BUILD / "bin/keener_camera", *arguments])
