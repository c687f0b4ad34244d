"""`keener profile` on models, and on programs that have Keener inside."""

import csv
import io
import json
import os
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from command import COMMAND, DEMO_MODEL, assert_mentions, json_of, launch, text_of
from int8_network import network, statically_quantized
from nic_support import card
from onnx_models import floats, parse
from profile_support import profiled, slices_of, task_of, trace_events, verdicts_of
from serve_support import ANY_PORTS, listening, request_for, scaler
from small_models import saved

import keener

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

WITH_MODULE = os.environ | {"PYTHONPATH": str(Path(keener.__file__).parents[1])}


def product(rows, side):
    text = f"g (float[{rows}, {side}] x) => (float[{rows}, {side}] y) {{ y = MatMul(x, w) }}"
    return parse(text, w=floats(side, side))


def test_a_models_steps_are_its_plans_with_their_times_and_roofs():
    summary = json_of("profile", DEMO_MODEL, "--runs", 30, "-r", "result", "--threads", 1)
    plan = json_of("inspect", DEMO_MODEL, "--threads", 1)["steps"]
    same = ("nodes", "device", "schedule")
    assert [[step[key] for key in same] for step in summary["steps"]] == [
        [step[key] for key in same] for step in plan
    ]
    for step in summary["steps"]:
        assert step["count"] == 30 and 0 < step["min_ms"] <= step["mean_ms"] <= step["max_ms"]
        assert step["compute_roof_share"] >= 0 and step["memory_roof_share"] > 0
    in_steps = sum(step["total_ms"] for step in summary["steps"])
    assert in_steps <= task_of(summary, str(DEMO_MODEL))["total_ms"]
    assert len(slices_of(trace_events(), "step")) == 30 * len(plan)


def test_a_large_product_is_compute_bound():
    rows, side = 512, 512
    summary = profiled(saved(product(rows, side)), "--runs", 5, "--threads", 1)
    (step,) = summary["steps"]
    assert (step["operations"], step["bytes"]) == (2 * rows * side**2, 4 * side * (2 * rows + side))
    assert "compute-bound" in verdicts_of(summary)


def test_a_transposition_is_memory_bound():
    model = parse("g (float[1024, 1024] x) => (float[1024, 1024] y) { y = Transpose(x) }")
    assert "memory-bound" in verdicts_of(profiled(saved(model), "--runs", 5, "--threads", 1))


def test_the_command_that_it_gives_for_an_untuned_model_cures_that():
    model = saved(product(64, 64), "it's $mine.onnx")
    summary = profiled(model, "--runs", 5, "--threads", 1)
    (untuned,) = [one for one in summary["verdicts"] if one["name"] == "untuned"]
    assert launch(*shlex.split(untuned["next"])[1:], "--budget", 2, "--bank", "b").returncode == 0
    assert "untuned" not in verdicts_of(profiled(model, "--runs", 5, "--threads", 1, "--bank", "b"))


def test_on_opencl_a_step_has_its_tasks_time():
    summary = profiled(saved(product(256, 256)), "--device", "opencl", "--runs", 5)
    assert [step["name"] for step in summary["steps"]] == ["Upload", "MatMul", "Download"]
    kernels = sum(task["total_ms"] for task in summary["tasks"] if task["kind"] == "kernel")
    step = summary["steps"][1]
    assert step["timing"] == "measured" and step["total_ms"] == pytest.approx(kernels)
    assert step["compute_roof_share"] > 0
    assert "clBuildProgram" not in [task["name"] for task in summary["tasks"]]
    trace_events()

    untraced = profiled(
        "model.onnx", "--device", "opencl", "--runs", 2, "-knob", "collect-programming-api=false"
    )
    assert {step["timing"] for step in untraced["steps"]} == {"enqueued"}
    assert untraced["steps"][1]["compute_roof_share"] is None


def test_a_model_that_the_device_does_not_take_has_fallen_back():
    summary = profiled(saved(network()), "--device", "vta", "--runs", 3)
    assert summary["verdict"] == "fallen back to the CPU"
    assert summary["verdicts"][0]["next"] == "keener inspect model.onnx --device vta"


def test_the_vtas_cycles_are_exact_and_labelled_wherever_it_is():
    statically_quantized()
    cycles = json_of("bench", "model.onnx", "--device", "vta", "--runs", 1)["modelled_cycles"]
    with card() as nic:
        for device in ("vta", f"vta:{nic.url}"):
            summary = profiled("model.onnx", "--device", device, "--runs", 3)
            metrics = {
                one["name"]: one["value"]
                for one in summary["metrics"]
                if "modelled" in one["device"]
            }
            for module in ("load", "compute", "store"):
                assert (
                    sum(metrics[f"{module} {state}"] for state in ("active", "stalled", "idle"))
                    == 3 * cycles
                )
            on_card = [step for step in summary["steps"] if step["device"] == "vta"]
            assert {step["timing"] for step in on_card} == {"modelled"}
            assert sum(step["mean_ms"] for step in on_card) == pytest.approx(cycles / 213e3, 1e-3)
            assert max(step["compute_roof_share"] or 0 for step in on_card) < 1


def test_a_script_and_its_forked_child_add_their_steps():
    script = """
import os, time, keener, numpy
session = keener.InferenceSession("model.onnx", threads=1)
child = os.fork()
for _ in range(10):
    session.run(None, {"x": numpy.ones((8, 8), "f4")})
    end = time.thread_time() + 0.02
    while time.thread_time() < end: pass
os._exit(child and os.wait()[1])
"""
    saved(product(8, 8))
    summary = profiled("--", sys.executable, "-c", script, env=WITH_MODULE)
    assert [step["count"] for step in summary["steps"]] == [20]
    assert len({step["pid"] for step in slices_of(trace_events(), "step")}) == 2
    assert summary["verdict"] == "host-bound"


def test_the_server_adds_its_requests():
    with listening(
        "profile", "-r", "result", "--", COMMAND, "serve", saved(scaler()), *ANY_PORTS
    ) as server:
        for _ in range(4):
            assert server.infer(request_for([[1.0, 2.0, 3.0]])).status == 200
        assert server.infer({"inputs": []}).status == 400
    summary = json.loads(Path("result/profile.json").read_text())
    assert (task_of(summary, "model")["count"], task_of(summary, "model (failed)")["count"]) == (
        4,
        1,
    )
    assert summary["steps"][0]["count"] >= 4
    assert len(slices_of(trace_events(), "request")) == 5


@pytest.mark.parametrize("name", ["=1+1", " @SUM(A1)", '-2,"x";=3', "\t=1", "a\r\n=1+1"])
def test_a_name_stays_text_in_csv_and_on_a_terminal(name):
    model = product(4, 4)
    model.graph.node[0].name = name
    summary = profiled(saved(model), "--runs", 1)
    assert summary["steps"][0]["nodes"] == [name]
    assert "\r" not in summary["printed"].stdout and "\t" not in summary["printed"].stdout
    for report in ("hotspots", "summary"):
        text = text_of("profile", "-report", report, "-format", "csv", "-r", "result")
        cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
        assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))] == []
        assert "'" + name in cells or not name.isprintable()


def test_a_stale_variable_changes_no_file():
    saved(product(4, 4))
    Path("other").write_bytes(bytes(4096))
    np.save("x.npy", floats(4, 4))
    assert_mentions(
        text_of("run", "model.onnx", "-i", "x.npy", env=os.environ | {"KEENER_TRACE": "other"}),
        "4x4",
    )
    assert Path("other").read_bytes() == bytes(4096)
