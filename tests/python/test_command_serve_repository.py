"""`keener serve` on a model repository: versions, config.pbtxt, and reloading."""

import itertools
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from command import assert_mentions, error_of, text_of, wait_until
from onnx import helper
from serve_support import ANY_PORTS, put_model, request_for, scaler, serving, tensor
from small_models import difference_and_sum, model_of, port, saved

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

ONES = request_for([[1, 1, 1]])
LOAD = "/v2/repository/models/model/load"
MODEL_FILE = Path("repository/model/1/model.onnx")
AS_PEOPLE_WRITE_IT = """# A comment
name: "model"
platform: "onnxruntime_onnx"
max_batch_size: 8
input [ { name: "x", data_type: TYPE_FP32, format: FORMAT_NONE, dims: [ 3 ] } ]
output [ { name: "y" data_type: TYPE_FP32 dims: [ -1 ] } ]
instance_group [ { count: 2 kind: KIND_GPU gpus: [ 0, 1 ]
  rate_limiter { resources [ { name: "R1" count: 4 }, { name: "R2" global: true } ] } } ]
optimization { graph: { level: 1 } execution_accelerators {
  cpu_execution_accelerator: [ { name: "openvino" } ]
  gpu_execution_accelerator [ { name: "tensorrt" parameters [ { key: "k" value: "v" } ] } ] }
  cuda { graphs: true graph_spec [ { input [ { key: "x" value { dim: [ 3 ] } } ] } ] } }
dynamic_batching { preferred_batch_size: [ 4, 8 ] max_queue_delay_microseconds: 100 }
parameters { key: "intra_op_thread_count" value: { string_value: "1" } }
model_transaction_policy { decoupled: false }
"""


def serving_error(models):
    return error_of("serve", models, *ANY_PORTS)


@pytest.mark.parametrize("path", ["repository", "repository/model/", "flat", "flat/model.onnx"])
def test_what_it_can_be_pointed_at(path):
    put_model(scaler())
    Path("repository/.ipynb_checkpoints").mkdir()
    Path("repository/README.md").touch()
    Path("flat").mkdir()
    saved(scaler(), "flat/model.onnx")
    with serving(path) as server:
        assert server.infer(ONES).data == [2, 2, 2]
        entry = {"name": "model", "version": "1", "state": "READY", "reason": ""}
        assert server.post("/v2/repository/index").json == [entry]


@pytest.mark.parametrize(
    ("place", "path"),
    [
        ("model.nnef", "model.nnef/"),
        ("model.nnef.tgz", "model.nnef.tgz"),
        ("flat/model.nnef", "flat"),
        ("flat/model.tar.gz", "flat"),
        ("repository/model/1/model.nnef", "repository"),
        ("repository/model/1/model.nnef.tgz", "repository/model"),
    ],
)
def test_an_nnef_model_wherever_an_onnx_one_can_be(place, path):
    Path(place).parent.mkdir(parents=True, exist_ok=True)
    text_of("convert", saved(scaler(), "source.onnx"), place, "--shape", "x=1x3")
    with serving(path) as server:
        assert server.infer(ONES).data == [2, 2, 2]


def test_nothing_to_serve_is_an_error():
    Path("empty").mkdir()
    Path("unversioned/model").mkdir(parents=True)
    assert_mentions(serving_error("empty"), "'empty' has no model", "NAME/1/model.onnx")
    assert_mentions(serving_error("unversioned"), "unversioned/model/1/model.onnx")
    assert_mentions(serving_error("absent.onnx"), "'absent.onnx'", "No such file")
    assert_mentions(serving_error("absent"), "'absent'", "No such file")


@pytest.mark.parametrize(
    ("policy", "versions"),
    [
        ("", [10]),
        ("version_policy { latest { num_versions: 2 } }", [9, 10]),
        ("version_policy { all {} }", [2, 9, 10]),
        ("version_policy: { specific: { versions: [2, 9] } }", [2, 9]),
    ],
)
def test_versions(policy, versions):
    for version in (2, 9, 10):
        put_model(scaler(version), version=version, config=policy)
    Path("repository/model/011").mkdir()
    with serving("repository") as server:
        assert server.get("/v2/models/model").json["versions"] == [*map(str, versions)]
        assert server.infer(ONES).data[0] == versions[-1]
        assert server.infer(ONES, f"model/versions/{versions[0]}").data[0] == versions[0]


@pytest.mark.parametrize(
    "text",
    [
        AS_PEOPLE_WRITE_IT,
        "\ufeff" + AS_PEOPLE_WRITE_IT.replace("\n", "\r\n").rstrip(),
        ("# A comment\n" + AS_PEOPLE_WRITE_IT).replace("\n", "\r"),
    ],
)
def test_a_configuration_as_people_write_it(text):
    with serving(put_model(scaler(), config=text)) as server:
        assert server.infer(ONES).data == [2, 2, 2]
        config = server.get("/v2/models/model/config").json
    assert (config["max_batch_size"], config["output"][0]["dims"]) == (8, [3])


def test_reshapes_other_file_names_and_hidden_outputs():
    config = """max_batch_size: 4 default_model_filename: "net.onnx"
    input { name: "a" dims: [1] reshape { shape: [] } } input { name: "b" dims: [1, 1] reshape {} }
    output { name: "sum" dims: [1] reshape { shape: [] } }"""
    put_model(difference_and_sum(["batch"]), config=config)
    MODEL_FILE.rename(MODEL_FILE.with_name("net.onnx"))
    with serving("repository") as server:
        answer = server.infer({"inputs": [tensor("a", [[1], [2]]), tensor("b", [[[3]], [[4]]])]})
        assert answer.json["outputs"] == [tensor("sum", [4, 6], [2, 1])]
        answer = server.infer({"inputs": [tensor("a", [[1], [2]]), tensor("b", [[[3]]])]})
        assert_mentions(answer.json["error"], "differ in batch size")


def test_warm_up_samples():
    sample = 'inputs { key: "x" value { data_type: TYPE_FP32 dims: 3 input_data_file: "row" } }'
    put_model(
        scaler(), config=f'max_batch_size: 4 model_warmup {{ name: "w" batch_size: 2 {sample} }}'
    )
    row = Path("repository/model/warmup/row")
    row.parent.mkdir()
    row.write_bytes(bytes(8))
    assert_mentions(serving_error("repository"), "model_warmup 'w'", "8 bytes", "takes 12")
    row.write_bytes(bytes(12))
    with serving("repository") as server:
        assert server.metric("nv_inference_count") == 0


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("sequence_batching { oldest { max_candidate_sequences: 1 } }", "'sequence_batching'"),
        ("sequence_batching { control_input [ { control [ {} ] } ] }", "'sequence_batching'"),
        ('platform: "ensemble" ensemble_scheduling { step [ {} ] }', "'ensemble_scheduling'"),
        ("model_transaction_policy { decoupled: true }", "'decoupled'"),
        ('input { name: "x" allow_ragged_batch: true }', "'allow_ragged_batch'"),
        ('backend: "python"', "backend 'python'"),
        ("\nmax_bach_size: 4", 'line 2: Message type "inference.ModelConfig" has no field'),
        ("input {", "line 1"),
        ("optimization {" + "a {" * 50_000, "line 1"),
        ('name: "model"'.encode("utf-16"), "UTF-16"),
        ('name: "other"', "name is 'other'"),
        ('input { name: "z" }', "input 'z': the model has none"),
        ('input { name: "x" data_type: TYPE_INT8 }', "the model's is TYPE_FP32"),
        ('max_batch_size: 2 input { name: "x" dims: [1, 3] }', "dims omit the batch"),
        ('input { name: "x" dims: [2, 2] reshape { shape: [1, 3] } }', "differ in size"),
        ('input { name: "x" optional: true }', "the model needs it"),
        ('output { name: "y" label_filename: "absent.txt" }', "absent.txt"),
        ('output { name: "y" label_filename: "../../x" }', "leads out"),
        ('default_model_filename: "/x.onnx"', "leads out"),
        ("version_policy { specific { versions: 3 } }", "version 3"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_configuration_that_cannot_be_honoured_is_refused_by_name(config, cause):
    assert_mentions(serving_error(put_model(scaler(), config=config)), "model 'model'", cause)


def test_a_bad_model_does_not_stop_the_others():
    put_model(scaler(), "bad", config="sequence_batching {}")
    with serving(put_model(scaler())) as server:
        assert server.infer(ONES).data == [2, 2, 2]
        assert server.infer(ONES, "bad").status == 404
        bad, _ = server.post("/v2/repository/index").json
        assert_mentions(bad["reason"], "sequence_batching")
        assert len(server.post("/v2/repository/index", {"ready": True}).json) == 1


def test_polling_follows_the_files():
    with serving(put_model(scaler()), "--poll", 0.02) as server:
        put_model(scaler(3), version=2)
        wait_until(lambda: server.infer(ONES).data == [3, 3, 3])
        put_model(scaler(4), "new")
        wait_until(lambda: server.get("/v2/models/new/ready").status == 200)
        shutil.rmtree("repository/new")
        wait_until(lambda: server.get("/v2/models/new/ready").status == 400)


def test_a_bad_new_version_leaves_the_old_one_serving():
    with serving(put_model(scaler())) as server:
        put_model(scaler(3), version=2)
        Path("repository/model/2/model.onnx").write_bytes(b"junk")
        server.process.send_signal(signal.SIGHUP)
        server.await_log("stays as it was")
        assert server.infer(ONES).json["model_version"] == "1"
        put_model(scaler(3), version=2)
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: server.infer(ONES).data == [3, 3, 3])


def test_loading_is_confined_to_the_repository():
    put_model(scaler(), "outside", repository=".")
    with serving(put_model(scaler()), "--allow-load") as server:
        for name in ("..%2foutside", "..", ".", "model%2f1", "model%00"):
            assert server.post(f"/v2/repository/models/{name}/load").status == 404
        config = '{"default_model_filename": "../../../outside/1/model.onnx"}'
        assert "leads out" in server.post(LOAD, {"parameters": {"config": config}}).json["error"]
        assert server.post(LOAD, headers={"Origin": "https://example.com"}).status == 403
        assert server.post(LOAD).status == 200


def weighty(factor):
    """Large enough for its file to change while it is being read."""
    weights = np.full((3, 40_000), factor, np.float32)
    nodes = [
        helper.make_node("MatMul", ["x", "weights"], ["wide"]),
        helper.make_node("ReduceMax", ["wide"], ["y"], axes=[1]),
    ]
    ports = [port("x", shape=[1, 3])], [port("y", shape=[1, 1])]
    return model_of(nodes, *ports, weights=weights).SerializeToString()


def test_no_request_fails_across_200_reloads():
    files = [weighty(1), weighty(2)]
    put_model(scaler())
    MODEL_FILE.write_bytes(files[0])
    is_over = threading.Event()

    def keep_asking():
        answers = set()
        while not is_over.is_set():
            answers.update(server.infer(ONES).data)
        return answers

    with serving("repository", "--allow-load") as server, ThreadPoolExecutor(3) as pool:
        clients = [pool.submit(keep_asking) for _ in range(2)]
        try:
            turns = itertools.cycle(itertools.product(["whole", "cut", "raced"], [1, 2]))
            for kind, factor in itertools.islice(turns, 200):
                contents = files[factor - 1]
                MODEL_FILE.write_bytes(contents[: 200_000 if kind == "cut" else None])
                loading = pool.submit(server.post, LOAD)
                while kind == "raced" and not loading.done():
                    MODEL_FILE.write_bytes(contents)
                status = loading.result().status
                assert status in {"whole": [200], "cut": [400], "raced": [200, 400]}[kind]
                assert status == 400 or server.infer(ONES).data == [3 * factor]
        finally:
            is_over.set()
        assert set().union(*(client.result() for client in clients)) <= {3, 6}
        assert server.metric("nv_inference_request_failure") == 0
