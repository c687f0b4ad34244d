"""NNEF through the commands: its containers, its text as people save it, and what is refused."""

import gzip
import io
import json
import os
import re
import tarfile

import numpy as np
import pytest
from command import DEMO_MODEL, assert_mentions, error_of, json_of, launch, text_of
from nnef_cases import CASES
from nnef_support import write_model, write_tensor
from onnx_models import floats

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

X = floats(1, 3)
W = floats(3, 3)


@pytest.fixture
def model(tmp_path):
    write_tensor(tmp_path / "x.dat", X)
    return write_model(tmp_path / "net.nnef", "y = matmul(x, w); # é", {"x": X}, w=W)


def assert_runs(path):
    text_of("run", path, "-i", "x.dat", "-o", "out")
    np.testing.assert_allclose(np.load("out/y.npy"), X @ W, 1e-5)


def pack(path, entries):
    """An entry is bytes, or the fields of one that has none."""
    with tarfile.open(path, "w" if path.endswith(".tar") else "w:gz") as archive:
        for name, contents in entries.items():
            entry = tarfile.TarInfo(name)
            if isinstance(contents, bytes):
                entry.size = len(contents)
                archive.addfile(entry, io.BytesIO(contents))
                continue
            for field, value in contents.items():
                setattr(entry, field, value)
            archive.addfile(entry)
    return path


def files_of(folder, top=""):
    return {top + path.name: path.read_bytes() for path in sorted(folder.iterdir())}


def test_a_folder_or_its_graph(model):
    for path in [model, "net.nnef/", "net.nnef/graph.nnef"]:
        assert_runs(path)


@pytest.mark.parametrize("top", ["", "./", "net/", "a/b c/"])
@pytest.mark.parametrize("name", ["net.tar", "net.nnef.tgz", "net.tar.gz", "download"])
def test_an_archive(model, name, top):
    clutter = {f"{top}._graph.nnef": b"junk", f"{top}old/graph.nnef": b"junk", "README": b""}
    assert_runs(pack(name, clutter | files_of(model, top)))


def test_a_hard_link_within_an_archive(model):
    files = files_of(model)
    link = {"type": tarfile.LNKTYPE, "linkname": "first.dat"}
    assert_runs(pack("net.tar", {"first.dat": files["w.dat"], **files, "w.dat": link}))


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: b"\xef\xbb\xbf# A comment.\n" + text.replace(b" ", b"\t").rstrip(),
        lambda text: text.replace(b"'", b'"').decode().encode("latin-1"),
    ],
)
def test_text_as_editors_save_it(model, resave):
    (model / "graph.nnef").write_bytes(resave((model / "graph.nnef").read_bytes()))
    assert_runs(model)


def test_utf16_is_named(model):
    (model / "graph.nnef").write_text((model / "graph.nnef").read_text(), "utf-16")
    assert_mentions(error_of("inspect", model), "graph.nnef:1:1", "UTF-16")


def test_an_error_shows_its_line(model):
    text = (model / "graph.nnef").read_text().replace("matmul(x, w)", "matmul(w, x)")
    (model / "graph.nnef").write_bytes(text.replace("\n", "\r\n").encode())
    assert error_of("inspect", "net.nnef") == (
        "keener: net.nnef/graph.nnef:8:19: 3x3 cannot multiply 1x3\n"
        "    8 |     y = matmul(w, x); # é\n"
        "      |                   ^\n"
    )


def test_inspect_checks_a_graph_without_its_weights(model):
    (model / "w.dat").unlink()
    (model / "graph.nnef").rename("alone.txt")
    report = json_of("inspect", "alone.txt")
    assert report["outputs"] == [{"name": "y", "type": "float32", "shape": [1, 3]}]
    assert "without weights" in report["note"]
    assert_mentions(error_of("bench", "alone.txt"), "alone.txt:7:", "no file 'w.dat'")


@pytest.mark.parametrize("missing", ["v.dat", "w.dat"])
def test_inspect_names_a_weight_that_alone_is_missing(missing, tmp_path):
    model = write_model(tmp_path / "net", "y = x + v + w;", {"x": X}, v=X, w=X)
    (model / missing).unlink()
    assert missing in error_of("inspect", model)


def test_a_link_out_of_the_folder_is_refused(model, tmp_path):
    (model / "w.dat").rename("outside.dat")
    (model / "w.dat").symlink_to(tmp_path / "outside.dat")
    assert_mentions(error_of("inspect", model), "w.dat", "out of the model")


def test_a_folder_of_links_into_one_store(model, tmp_path):
    os.mkdir("snapshot")
    for path in model.iterdir():
        (tmp_path / "snapshot" / path.name).symlink_to(path)
    assert_runs("snapshot")


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"../w.dat": b""}, "out of the model"),
        ({"w.dat": {"type": tarfile.SYMTYPE, "linkname": "x.dat"}}, "is a link"),
        ({"w.dat": {"type": tarfile.LNKTYPE, "linkname": "x.dat"}}, "is a link"),
        ({"graph.nnef": {"type": tarfile.DIRTYPE}}, "holds no graph.nnef"),
        ({"huge.bin": {"size": 9 << 30}}, "limit of 8 GiB"),
        ({"short.dat": {"size": 4 << 30}}, "truncated"),
    ],
)
def test_a_bad_archive_is_refused(model, entries, cause):
    archive = pack("net.tgz", files_of(model) | entries)
    assert_mentions(error_of("inspect", archive), "net.tgz", cause)


def test_two_models_in_an_archive_are_ambiguous(model):
    archive = pack("net.tgz", files_of(model, "a/") | files_of(model, "b/"))
    assert_mentions(error_of("inspect", archive), "a/graph.nnef", "b/graph.nnef")


def test_a_damaged_archive_gives_no_wrong_weights(model, tmp_path):
    whole = gzip.compress((tmp_path / pack("net.tar", files_of(model))).read_bytes(), 0)
    at = whole.index(W.tobytes())
    for contents, cause in [
        (whole[:at] + b"\0" + whole[at + 1 :], "damaged"),
        (whole[:at], "truncated"),
        (whole[:-4], "truncated"),
        (gzip.compress(DEMO_MODEL.read_bytes()), "gzipped ONNX"),
    ]:
        (tmp_path / "net.tgz").write_bytes(contents)
        assert_mentions(error_of("inspect", "net.tgz"), "net.tgz", cause)


def test_every_operation_at_once(tmp_path):
    """Under the sanitizers, this takes all the lowerings and most of the converter's rules."""
    body, inputs, outputs = [], {}, []
    for number, case in enumerate(CASES):
        if "i" in case.inputs or ("b" in case.inputs and "roi" in case.call):
            continue
        own = "|".join([*case.inputs, "y", "v"])
        body.append(re.sub(rf"\b({own})\b", rf"\g<1>_{number}", case.body))
        inputs |= {f"{name}_{number}": array for name, array in case.inputs.items()}
        outputs.append(f"y_{number}")
    model = write_model(tmp_path / "all", "\n".join(body), inputs, ", ".join(outputs))
    for target in ["all.onnx", "all.nnef.tar"]:
        differences = json.loads(launch("convert", model, target, "--json").stdout)["differences"]
        assert len(differences) == len(outputs)
        for entry in differences:
            assert entry["largest_difference"] <= 1e-4 * max(entry["largest_value"], 1), entry


def test_tuning_and_quantising_write_onnx(tmp_path):
    text_of("convert", DEMO_MODEL, "demo.nnef.tgz", "--shape", "image=1x1x28x28")
    assert json_of("bench", "demo.nnef.tgz", "--runs", 2)["median_ms"] > 0
    launch("tune", "demo.nnef.tgz", "--budget", 1, "--bank", "bank", "-o", "tuned.onnx")
    steps = json_of("inspect", "tuned.onnx", "--bank", "none")["steps"]
    assert "model" in {step["schedule_from"] for step in steps}
    for seed in range(4):
        write_tensor(tmp_path / f"samples/{seed}.dat", abs(floats(1, 1, 28, 28, seed=seed)))
    text_of("quantize", "demo.nnef.tgz", "--calibration", "samples", "-o", "int8.onnx")
    assert "QuantizedConv" in {step["op"] for step in json_of("inspect", "int8.onnx")["steps"]}
    for command in [["tune"], ["quantize", "--calibration", "samples"]]:
        assert "name it .onnx" in error_of(*command, "demo.nnef.tgz", "-o", "result.nnef")
