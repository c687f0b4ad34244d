"""The manual's commands run, on tiny stand-ins for the files that they name. Its links lead on."""

import os
import re
import subprocess
import sys
from pathlib import Path

import nnef
import numpy as np
import pytest
from command import BUILD, COMMAND, PROJECT
from manual import blocks_of
from nic_support import FINISH, gemm, instruction
from onnx import helper
from PIL import Image
from serve_support import put_model, scaler
from small_models import model_of, port, random_array, saved
from tune_support import weights

PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in (PROJECT / "docs").glob("*.md"))]
NAMESPACES = "unshare --map-root-user --net --pid --fork --kill-child --mount-proc".split()
CLASSES = 10
# Other people's programs that the pages name
STAND_INS = {
    "bin/python": f'exec {sys.executable} "$@"',
    "bin/scp": 'cp -rp "$2" .',
    "bin/torchrun": "true",
    "app": "true",
}


def classifier():
    nodes = [
        helper.make_node("Conv", ["input", "filters"], ["features"], strides=[8, 8]),
        helper.make_node("Relu", ["features"], ["active"]),
        helper.make_node("GlobalAveragePool", ["active"], ["means"]),
        helper.make_node("Flatten", ["means"], ["flat"]),
        helper.make_node("MatMul", ["flat", "classes"], ["output"]),
    ]
    ports = [port("input", shape=["n", 3, 224, 224])], [port("output", shape=["n", CLASSES])]
    return model_of(nodes, *ports, filters=weights(16, 3, 3, 3), classes=weights(16, CLASSES))


def encoder():
    nodes = [
        helper.make_node("Mul", ["input_ids", "attention_mask"], ["ids"]),
        helper.make_node("Gather", ["table", "ids"], ["rows"]),
        helper.make_node("MatMul", ["rows", "mixer"], ["output"]),
    ]
    inputs = [port(name, np.int64, ["n", "tokens"]) for name in ("input_ids", "attention_mask")]
    outputs = [port("output", shape=["n", "tokens", 8])]
    return model_of(nodes, inputs, outputs, table=weights(2, 8), mixer=weights(8, 8))


def write_models():
    for name in ("model", "resnet18", "resnet50", ".cache/models/resnet18"):
        saved(classifier(), f"{name}.onnx")
    saved(encoder(), "minilm.onnx")
    put_model(scaler(), "double", repository="models")
    graph = "version 1.0; graph g(x) -> (y) { x = external<scalar>(shape = [1]); y = relu(x); }"
    Path("graph.nnef").write_text(graph)
    Path("program.bin").write_bytes(gemm(1, 1) * 47 + instruction(FINISH))


def write_inputs():
    for seed, name in enumerate(("cat.jpg", "photo.jpg", "photos/1.jpg", "photos/2.jpg")):
        Image.fromarray(random_array((60, 80, 3), np.uint8, seed)).save(name)
    for name in ("classes.txt", ".cache/models/imagenet-labels.txt"):
        Path(name).write_text("".join(f"class {number}\n" for number in range(CLASSES)))
    for name in ("ids.npy", "mask.npy"):
        np.save(name, np.ones((1, 8), np.int64))
    image = random_array((1, 3, 224, 224)) / 100
    np.save("input.npy", image)
    with open("input.dat", "wb") as file:
        nnef.write_tensor(file, image)


def write_programs():
    for name, line in STAND_INS.items():
        Path(name).write_text(f"#!/bin/sh\n{line}\n")
        Path(name).chmod(0o755)
    Path("infer.py").write_text("import keener\nkeener.InferenceSession('model.onnx')\n")
    Path("bin/keener").symlink_to(COMMAND)
    Path(".curlrc").write_text("fail-with-body\nsilent\n")


@pytest.mark.usefixtures("in_scratch_folder")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks_of(page, "sh") or blocks_of(page, "python")]
)
def test_commands_and_python(page):
    if subprocess.run([*NAMESPACES, "true"]).returncode != 0:
        pytest.skip("this user may not make namespaces")
    for folder in (".cache/models", "bin", "photos"):
        os.makedirs(folder)
    write_models()
    write_inputs()
    write_programs()
    environment = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    environment |= {
        "CURL_HOME": os.getcwd(),
        "PATH": f"{Path('bin').absolute()}:{os.environ['PATH']}:/usr/sbin",
        "POCL_DEVICES": "pthread pthread",
        "PYTHONPATH": str(BUILD / "python"),
    }
    runner = Path(__file__).with_name("manual_runner.py")
    subprocess.run([*NAMESPACES, sys.executable, runner, page], env=environment, check=True)


def anchors_in(file):
    headings = re.findall(r"^#+ (.*)", file.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, "CONTRIBUTING.md", "bench/README.md"])
def test_links(page):
    file = PROJECT / page
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", file.read_text()):
        target = file.parent / path if path else file
        assert target.exists(), path
        assert not anchor or anchor in anchors_in(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) <= set(
        re.findall(r"^\| \[(.*?)\]", (PROJECT / PAGES[0]).read_text(), re.M)
    )
