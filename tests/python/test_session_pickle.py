"""A pickled session carries its model, and works where the model's files are not."""

import copy
import multiprocessing
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from command import DEMO_MODEL
from onnx import helper
from small_models import identity, model_of, port, random_array, saved

import keener

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

FEEDS = {"image": random_array((1, 1, 28, 28))}


def scores_of(session):
    return session.run(None, FEEDS)[0]


def as_file():
    return shutil.copy(DEMO_MODEL, "home")


def with_external_data():
    Path("home/weights").mkdir()
    model = onnx.load(DEMO_MODEL)
    onnx.save(model, "home/model.onnx", save_as_external_data=True, location="weights/all.bin")
    return "home/model.onnx"


def as_in_a_hub_cache():
    """Both files are links into one store, where they have other names."""
    with_external_data()
    Path("home/store").mkdir()
    for number, link in enumerate(map(Path, ("home/model.onnx", "home/weights/all.bin"))):
        link.symlink_to(link.rename(f"home/store/{number}").absolute())
    return "home/model.onnx"


def as_nnef(name="model.nnef"):
    keener.convert(DEMO_MODEL, f"home/{name}", shapes={"image": (1, 1, 28, 28)})
    return f"home/{name}"


def as_nnef_from_within():
    Path(as_nnef(), "inner").mkdir()
    return "home/model.nnef/inner/.."


SOURCES = {
    "file": as_file,
    "bytes": DEMO_MODEL.read_bytes,
    "view": lambda: memoryview(bytearray(DEMO_MODEL.read_bytes())),
    "external data": with_external_data,
    "links": as_in_a_hub_cache,
    "NNEF folder": as_nnef,
    "NNEF folder as ..": as_nnef_from_within,
    "NNEF graph": lambda: as_nnef() + "/graph.nnef",
    "NNEF archive": lambda: as_nnef("model.nnef.tgz"),
}


@pytest.mark.parametrize("source", SOURCES)
def test_a_pickle_needs_no_file_and_pickles_again(source, tmp_path):
    Path("home").mkdir()
    session = keener.InferenceSession(SOURCES[source]())
    os.chdir("/")
    pickled = pickle.dumps(session)
    shutil.rmtree(tmp_path / "home")
    again = pickle.loads(pickle.dumps(pickle.loads(pickled)))
    np.testing.assert_array_equal(scores_of(again), scores_of(session))
    assert again.get_inputs() == session.get_inputs()


def test_in_another_process():
    session = keener.InferenceSession(DEMO_MODEL, threads=1)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        (found,) = pool.apply(session.run, (None, FEEDS))
    np.testing.assert_array_equal(found, scores_of(session))


class Labelled(keener.InferenceSession):
    __slots__ = ("size",)

    def __init__(self, label):
        super().__init__(DEMO_MODEL, keener.SessionOptions(logid="mine"), memory_limit=1 << 20)
        self.label = label
        self.size = 42


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one))]
)
def test_options_and_a_subclass_go_with_it(duplicate):
    session = duplicate(Labelled("shoes"))
    assert (type(session), vars(session), session.size) == (Labelled, {"label": "shoes"}, 42)
    assert session.get_session_options().logid == "mine"
    with pytest.raises(keener.OutOfMemoryError):
        session.run(None, {"image": random_array((1000, 1, 28, 28))})


def same_shape(x):
    return x


def test_custom_operators_go_with_it():
    node = helper.make_node("Negate", ["x"], ["y"], domain="com.example")
    model = saved(model_of([node], [port("x", shape=[2])], [port("y", shape=[2])]))
    negate = keener.CustomOperator("com.example.Negate", same_shape, np.negative)
    session = pickle.loads(pickle.dumps(keener.InferenceSession(model, operators=[negate])))
    assert session.run(None, {"x": [1, -2]})[0].tolist() == [-1, 2]


@pytest.mark.parametrize(
    ("disturb", "cause"),
    [(os.remove, "No such file"), (lambda file: Path(file).write_text("other"), "has changed")],
)
def test_a_file_that_has_changed_is_not_passed_off_as_the_model(disturb, cause):
    Path("home").mkdir()
    session = keener.InferenceSession(with_external_data())
    disturb("home/weights/all.bin")
    with pytest.raises(keener.FileError, match=rf"all\.bin.*{cause}"):
        pickle.dumps(session)
    np.testing.assert_array_equal(scores_of(copy.copy(session)), scores_of(session))


def test_version_1_opens_and_a_later_one_is_refused():
    state = {
        "version": 1,
        "model": ("m.onnx", {"m.onnx": identity([1]).SerializeToString()}),
        "settings": {
            **{"threads": 1, "device": "cpu", "precision": "f32"},
            **{"bank": None, "memory_limit": 0, "operators": []},
        },
        "sess_options": keener.SessionOptions(),
        "attributes": {},
    }
    session = keener.InferenceSession.__new__(keener.InferenceSession)
    with pytest.raises(keener.UnsupportedError, match="later"):
        session.__setstate__(state | {"version": 2})
    session.__setstate__(state)
    assert session.run(None, {"x": [3]})[0].tolist() == [3]
