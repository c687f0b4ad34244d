"""`keener profile` on programs and processes, and its reports."""

import csv
import io
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from command import (
    COMMAND,
    DEMO_MODEL,
    PROJECT,
    assert_mentions,
    error_of,
    json_of,
    launch,
    text_of,
    wait_until,
)
from profile_support import PLANTED, profiled, slices_of, task_of, trace_events, verdicts_of

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

SPIN = "import time\nwhile time.thread_time() < {}: pass\n"


def python(script):
    return ("--", sys.executable, "-c", script)


def test_a_command_keeps_its_streams_and_its_exit_status():
    summary = profiled("--", "sh", "-c", "cat; echo oops >&2; exit 3", status=3, input="given")
    assert summary["printed"].stdout == "given"
    assert_mentions(summary["printed"].stderr, "oops\n", "exit status 3", "verdict:", "overhead:")
    assert shlex.split(summary["target"]) == ["sh", "-c", "cat; echo oops >&2; exit 3"]
    assert sorted(os.listdir("result")) == ["profile.json", "report.html", "trace.json"]


def test_threads_and_children_are_found_and_their_time_is_split():
    script = f"""
import subprocess, sys, threading, time
threads = [threading.Thread(target=time.sleep, args=[0.6]) for _ in range(3)]
for thread in threads: thread.start()
subprocess.run(["sh", "-c", '"$0" -c "$1"; true', sys.executable, {SPIN.format(0.4)!r}])
"""
    summary = profiled(*python(script))
    spinner, *others = summary["threads"]
    assert len({thread["pid"] for thread in summary["threads"]}) == 3
    assert spinner["running_ms"] == pytest.approx(400, abs=60)
    assert spinner["name"].startswith("python")
    sleepers = [thread for thread in others if thread["is_started"]]
    assert len(sleepers) == summary["threads_started"] == 3
    assert all(one["running_ms"] < 20 and one["asleep_ms"] > 300 for one in sleepers)
    shown = [s["dur"] for s in slices_of(trace_events(), "running") if s["pid"] == spinner["pid"]]
    assert float(sum(shown)) / 1000 == pytest.approx(spinner["running_ms"], rel=0.1)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two CPUs")
def test_migrations_are_counted():
    script = """
import os, time
for cpu in sorted(os.sched_getaffinity(0))[:2] * 20: os.sched_setaffinity(0, {cpu})
time.sleep(0.5)
"""
    (thread,) = profiled(*python(script))["threads"]
    assert thread["migrations"] >= 39


def test_processes_that_crowd_one_cpu_are_host_bound():
    script = f"import os\nos.sched_setaffinity(0, {{{min(os.sched_getaffinity(0))}}})\nos.fork()\n"
    summary = profiled(*python(script + "os.fork()\n" + SPIN.format(0.15)))
    assert summary["verdict"] == "host-bound"
    assert summary["verdicts"][0]["next"] == "keener bind -- " + summary["target"]


@contextmanager
def group_with_quota():
    """A new cgroup below this process's own, with a fifth of a CPU."""
    own = dict(line.split(":")[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    first = next((path for names, path in own.items() if "cpu" in names.split(",")), None)
    parent = f"/sys/fs/cgroup/cpu{first}" if first else f"/sys/fs/cgroup{own.get('')}"
    folder = Path(parent, f"keener-test-{os.getpid()}")
    try:
        folder.mkdir()
        (folder / ("cpu.cfs_quota_us" if first else "cpu.max")).write_text("20000")
    except OSError as error:
        if folder.exists():
            folder.rmdir()
        pytest.skip(f"no cgroup with a quota can be made here: {error}")
    try:
        yield folder
    finally:
        folder.rmdir()


def test_a_program_that_joins_a_group_with_a_quota_is_throttled():
    with group_with_quota() as group:
        join = f"open({str(group / 'cgroup.procs')!r}, 'w').write('0')\n"
        summary = profiled(*python(join + SPIN.format(0.2)))
    assert verdicts_of(summary) == ["throttled"]
    assert_mentions(summary["verdicts"][0]["evidence"], group.name)


def test_a_running_process_is_watched_until_a_time_a_signal_or_its_end():
    with subprocess.Popen([sys.executable, "-c", SPIN.format(100)]) as process:
        try:
            summary = profiled("--pid", process.pid, "-d", 0.3)
            (thread,) = summary["threads"]
            assert thread["pid"] == process.pid
            assert 0 < thread["running_ms"] < summary["duration_ms"] + 10
            assert_mentions(summary["printed"].stdout, "that the profiler has started")

            for folder in ("signalled", "ended"):
                command = [COMMAND, "profile", "-target-pid", str(process.pid), "-r", folder]
                with subprocess.Popen(command, stdout=subprocess.DEVNULL) as profiler:
                    files = Path(f"/proc/{profiler.pid}/fd")
                    wait_until(
                        lambda f=files: any(
                            "schedstat" in os.path.realpath(one) for one in f.iterdir()
                        )
                    )
                    (profiler if folder == "signalled" else process).send_signal(signal.SIGTERM)
                    assert profiler.wait(60) == 0
                assert Path(folder, "report.html").exists()
        finally:
            process.kill()


@pytest.mark.skipif(os.getuid() != 0, reason="the other tests already run without root")
def test_it_needs_no_root():
    # The build and pytest's folders may be root's alone.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o777)
        for program in (COMMAND, PLANTED):
            shutil.copy(program, folder)
        environment = os.environ | {"POCL_CACHE_DIR": f"{folder}/cache", "TMPDIR": folder}
        command = ["./keener", "profile", "-r", "result", "--", "./planted", "sound", "2"]
        subprocess.run(command, user=65534, cwd=folder, env=environment, check=True, timeout=120)
        assert task_of(json_of("profile", "-r", f"{folder}/result"), "count")["count"] == 2


def test_vtunes_form_records_and_reports():
    knobs = ("-knob", "gpu-sampling-interval=20", "-knob", "enable-stack-collection=true")
    result = launch("profile", "-collect", "xpu-offload", *knobs, "--", "sleep", 0.2)
    assert result.returncode == 0
    assert launch("profile", "-collect=xpu-offload", "--", "true").returncode == 0
    assert sorted(os.listdir()) == ["keener-profile-000", "keener-profile-001"]
    summary = json_of("profile", "-report", "summary", "-result-dir", "keener-profile-000")
    assert summary["verdict"] == "idle"
    assert summary["overhead"]["samples"] <= summary["duration_ms"] / 20 + 2
    assert "enable-stack-collection" in [gap["what"] for gap in summary["unavailable"]]
    text = text_of("profile", "-report", "summary", "-r", "keener-profile-000")
    assert result.stderr.startswith(text)
    assert_mentions(text_of("profile", "-report", "hotspots", "-r", "keener-profile-000"), "sleep")


def test_two_results_are_compared():
    for folder, batch in (("small", 1), ("large", 64)):
        profiled(DEMO_MODEL, "--shape", f"image={batch}x1x28x28", "--runs", 20, folder=folder)
    comparison = json_of("profile", "-r", "small", "-r", "large")
    (run,) = [row for row in comparison["totals"] if row["what"].startswith("a run")]
    assert run["ratio"] == pytest.approx(run["second_ms"] / run["first_ms"])
    assert {type(row["first_count"]) for row in comparison["hotspots"]} == {int}
    assert any(row["ratio"] for row in comparison["hotspots"])
    assert_mentions(text_of("profile", "-r", "small", "-r", "large"), "ratio", "verdict")
    text = text_of("profile", "-report", "hotspots", "-format", "csv", "-r", "small", "-r", "large")
    assert len(list(csv.DictReader(io.StringIO(text)))) == len(comparison["hotspots"])


def test_a_result_of_the_first_version_still_opens():
    folder = PROJECT / "tests/profile/version-1"
    stored, read = (
        json.loads((folder / "profile.json").read_text()),
        json_of("profile", "-r", folder),
    )
    assert {name: read[name] for name in stored} == stored


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "damaged"),
        ("[" * 10**5, "damaged"),
        ('{"version": 1}', "no verdict"),
        ('{"version": 9}', "later Keener"),
    ],
    ids=["empty", "deep", "bare", "later"],
)
def test_a_result_that_cannot_be_read_is_named_and_left_alone(text, cause):
    Path("profile.json").write_text(text)
    assert_mentions(error_of("profile", "-r", "."), "profile.json", cause)
    assert_mentions(error_of("profile", "-r", ".", "--", "touch", "ran"), cause)
    assert os.listdir() == ["profile.json"]


def test_nothing_runs_unless_the_result_can_be_written_and_a_failure_leaves_none():
    Path("trace.json").write_text("mine")
    assert_mentions(error_of("profile", "-r", ".", "--", "touch", "ran"), "trace.json", "another")
    assert_mentions(error_of("profile", "-r", "trace.json", "--", "touch", "ran"), "trace.json")
    assert_mentions(error_of("profile", "--", "./absent"), "cannot run './absent'")
    assert_mentions(error_of("profile", "absent.onnx"), "absent.onnx")
    assert_mentions(error_of("profile", "--pid", 2**22 + 1), "no process")
    assert os.listdir() == ["trace.json"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "MODEL"),
        ("-collect xpu-offload -r old", "to record"),
        ("-collect hotspots -- true", "xpu-offload"),
        ("model.onnx -- true", "only one"),
        ("-report summary", "-r DIR"),
        ("-report summary -r new -- true", "record first"),
        ("-r a -r b -r c", "two to compare"),
        ("-knob speed=3 -- true", "no such knob"),
        ("-knob sampling-interval=0 -- true", "0.1"),
        ("-knob profile-npu=perhaps -- true", "true or false"),
        ("-data-limit 99999 -- true", "4096"),
    ],
)
def test_wrong_usage_is_explained(line, words):
    assert_mentions(error_of("profile", *line.split(), status=2), words)
    assert os.listdir() == []
