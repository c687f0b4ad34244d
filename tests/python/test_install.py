"""The examples in the manual build against an installed Keener, and run."""

import re
import shutil
import subprocess

import pytest
from command import BUILD, DEMO_MODEL, PROJECT
from PIL import Image


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder], check=True)
    return folder


def blocks_of(page):
    return dict(re.findall(r"```(\w+)\n(.*?)```", (PROJECT / "docs" / page).read_text(), re.S))


def build(folder, page, prefix):
    (folder / "CMakeLists.txt").write_text(blocks_of(page)["cmake"])
    for options in (
        ["-S.", "-Bbuild", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}"],
        ["--build", "build"],
    ):
        subprocess.run(["cmake", *options], cwd=folder, check=True)


def test_the_command(prefix):
    assert "logits" in subprocess.check_output(
        [prefix / "bin/keener", "inspect", DEMO_MODEL], text=True
    )


def test_find_package(tmp_path, prefix):
    (tmp_path / "classify.cpp").write_text(blocks_of("cpp.md")["cpp"])
    build(tmp_path, "cpp.md", prefix)
    printed = subprocess.check_output([tmp_path / "build/classify", DEMO_MODEL], text=True)
    assert len([float(line) for line in printed.splitlines()]) == 10


def test_openvx(tmp_path, prefix):
    shutil.copy(PROJECT / "examples/camera/camera.c", tmp_path)
    build(tmp_path, "openvx.md", prefix)
    Image.new("RGB", (64, 48)).save(tmp_path / "black.ppm")
    arguments = [DEMO_MODEL, tmp_path / "black.ppm"]
    printed = subprocess.check_output([tmp_path / "build/camera", *arguments])
    assert printed == subprocess.check_output([BUILD / "bin/keener_camera", *arguments])
