"""`keener profile` on OpenCL programs, and on stand-ins for the vendors' libraries."""

import os
import re
import signal
import statistics

import pytest
from command import BUILD, assert_mentions
from profile_support import PLANTED, profiled, slices_of, task_of, trace_events, verdicts_of

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

STAND_INS = os.environ | {"LD_LIBRARY_PATH": str(BUILD / "stand-ins")}


@pytest.mark.parametrize(
    ("fault", "rounds", "verdict"),
    [
        ("starved", 40, "host-bound"),
        ("transfers", 40, "transfer-bound"),
        ("tiny", 20_000, "launch-bound"),
    ],
)
def test_a_planted_fault_gets_its_verdict(fault, rounds, verdict):
    summary = profiled("--", PLANTED, fault, rounds)
    assert summary["verdict"] == verdict
    assert summary["verdicts"][0]["next"].startswith("keener ")
    assert task_of(summary, "count")["count"] == int(summary["printed"].stdout.split()[1]) == rounds


def test_a_sound_program_keeps_its_device_busy():
    verdicts = verdicts_of(profiled("--", PLANTED, "sound", 10))
    # It is host-bound too if other tests crowd the CPUs that PoCL works on.
    assert [name for name in verdicts if name != "host-bound"] == ["compute-bound"]


def test_each_task_has_its_size_and_an_arrow_from_its_call():
    profiled("--", "sh", "-c", f"{PLANTED} transfers 3 && {PLANTED} odd 2")
    events = trace_events()
    tasks = [end["slice"] for end in events["f"]]
    assert len(tasks) == len(slices_of(events, "kernel")) + len(slices_of(events, "transfer"))
    for start, task in zip(events["s"], tasks, strict=True):
        call = start["slice"]
        assert call["name"] == (
            "clEnqueueNDRangeKernel" if task["cat"] == "kernel" else task["name"]
        )
        assert call["ts"] <= task["args"]["queued_ts"] <= min(call["ts"] + call["dur"], task["ts"])
        if task["name"] == "clEnqueueWriteBuffer":
            # It blocks, so on one clock it must end within its call.
            assert task["ts"] + task["dur"] <= call["ts"] + call["dur"]
    sizes = [
        (task["name"], task["args"].get("bytes", task["args"].get("work_items"))) for task in tasks
    ]
    assert {size: sizes.count(size) for size in sizes} == {
        ("count", 1024): 5,
        ("clEnqueueWriteBuffer", 1 << 24): 3,
        ("clEnqueueReadBuffer", 1 << 24): 3,
        ("clEnqueueReadBuffer", 4): 2,
        ("clEnqueueMapBuffer", 64): 2,
        ("clEnqueueUnmapMemObject", 0): 2,
    }


def test_threads_may_share_a_queue():
    summary = profiled("--", PLANTED, "threads", 501)
    assert task_of(summary, "count")["count"] == 1501
    assert len({event["tid"] for event in trace_events()["s"]}) == 4


def test_a_program_that_is_killed_leaves_what_it_had():
    summary = profiled("--", PLANTED, "crash", 7, status=-signal.SIGKILL)
    assert task_of(summary, "count")["count"] == 7
    assert_mentions(summary["ending"], "signal 9")


def test_events_beyond_the_data_limit_are_dropped_and_counted():
    summary = profiled("-data-limit", 1, "--", PLANTED, "tiny", 20_000)
    assert summary["printed"].stdout.split()[1] == "20000"
    assert summary["overhead"]["events"] < 2**20 / 64 < summary["overhead"]["dropped"]
    assert_mentions(summary["printed"].stderr, "incomplete", "--data-limit")


def test_a_knob_turns_tracing_off():
    knob = ("-knob", "collect-programming-api=false")
    summary = profiled(*knob, "--", "sh", "-c", f'test -z "$OPENCL_LAYERS" && {PLANTED} odd 2')
    assert summary["tasks"] == []


def test_clpeaks_kernel_times_agree_with_its_own():
    flags = ("--kernel-latency", "--global-bandwidth", "--use-event-timer")
    printed = profiled("--", "clpeak", *flags)["printed"].stdout
    kernels = sorted(slices_of(trace_events(), "kernel"), key=lambda kernel: kernel["ts"])
    # It takes the better of two kernels, in which each item reads 16 vectors; after 2 warm runs.
    for width, gigabytes in re.findall(r"float(\d*) *: ([\d.]+)", printed):
        rates = []
        for way in ("local", "global"):
            name = f"global_bandwidth_v{width or 1}_{way}_offset"
            own = [kernel for kernel in kernels if kernel["name"] == name][2:22]
            size = own[0]["args"]["work_items"] * 16 * 4 * int(width or 1)
            rates.append(size / 1e3 / float(statistics.mean(kernel["dur"] for kernel in own)))
        print(f"float{width}: clpeak {gigabytes} GB/s, from the trace {max(rates):.2f}")
        assert max(rates) == pytest.approx(float(gigabytes), rel=0.01, abs=0.01)
    assert printed.count("float") == 5


def metrics_of(summary, device):
    return {
        one["name"]: one["value"] for one in summary["metrics"] if one["device"].startswith(device)
    }


def gaps_of(summary):
    return {gap["what"]: gap["reason"] for gap in summary["unavailable"]}


def test_nvml_gives_what_each_gpu_has():
    summary = profiled("-knob", "target-devices=nvml", "--", "sleep", 0.6, env=STAND_INS)
    assert metrics_of(summary, "nvml:0 Stand-in Hopper") == {
        "busy": 90,
        "memory busy": 45,
        "SMs busy": 72,
        "SM occupancy": 73,
        "DRAM bandwidth": 80,
        "PCIe from the GPU": 90,
        "PCIe to the GPU": 91,
    }
    assert metrics_of(summary, "nvml:1") == {"busy": 0, "memory busy": 0}
    assert_mentions(gaps_of(summary)["nvml:0 Stand-in Hopper: tensor cores busy"], "Not Supported")
    assert_mentions(gaps_of(summary), "Hopper or a later", "stalls")
    assert summary["verdict"] == "memory-bound"
    assert len([event for event in trace_events()["C"] if event["name"] == "SMs busy"]) >= 2


def test_level_zero_gives_the_gpus_states_and_the_npus_bandwidth():
    knobs = ("-knob", "target-devices=level-zero", "-knob", "sampling-interval=0.5")
    summary = profiled(*knobs, "--", "sleep", 0.3, env=STAND_INS)
    gpu = metrics_of(summary, "level-zero:0 Stand-in Graphics")
    assert gpu.pop("threads started") == pytest.approx(7 * 2 * summary["duration_ms"], rel=0.25)
    assert gpu == {
        "EU array active": 25,
        "EU array stalled": 60,
        "EU array idle": 15,
        "thread occupancy": 80,
    }
    assert metrics_of(summary, "level-zero:1") == {"NPU bandwidth: traffic": 1234}
    assert gaps_of(summary) == {}
    assert summary["verdict"] == "memory-bound"


def test_a_knob_chooses_devices_by_address():
    summary = profiled(
        "-knob", "target-gpu=0:0:2.0,0:175:0.0,0:9:9.0", "--", "sleep", 0.2, env=STAND_INS
    )
    assert {one["device"].split()[0] for one in summary["metrics"]} == {"level-zero:0", "nvml:1"}
    assert_mentions(gaps_of(summary)["the target 0:9:9.0"], "nvml:0")


def test_what_cannot_be_read_is_unavailable_with_the_reason():
    refusing = STAND_INS | {"NVML_STAND_IN": "no-driver", "LEVEL_ZERO_STAND_IN": "refused"}
    summary = profiled("-knob", "target-devices=nvml,level-zero", "--", "true", env=refusing)
    assert summary["metrics"] == []
    assert_mentions(summary["printed"].stderr, "Driver Not Loaded", "perf_stream_paranoid=0")
