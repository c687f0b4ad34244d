"""keener bind, on processes that these tests start, and --cpus."""

import json
import os
import pty
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from bind_support import (
    ALLOWED,
    WORKER_COMMAND,
    NpuSmi,
    Worker,
    allowed_cores,
    cpus_in,
    is_on,
    list_of,
    masks_of,
)
from command import (
    COMMAND,
    DEMO_MODEL,
    assert_mentions,
    error_of,
    json_of,
    launch,
    text_of,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("in_scratch_folder", "no_real_accelerator")

QUICKLY = ["--interval", "0.02"]
SHOW_MASK = [sys.executable, "-S", "-c", "import os; print(*os.sched_getaffinity(0), sep=',')"]


@pytest.fixture(scope="module")
def no_real_accelerator():
    """Its users would be found and bound, and it would take a share of the cores."""
    if shutil.which("npu-smi") or shutil.which("nvidia-smi"):
        pytest.skip("this machine has a vendor's tool")
    if json_of("bind", "--dry-run")["devices"]:
        pytest.skip("this machine has an accelerator")


@pytest.fixture
def cores():
    if len(allowed_cores()) < 2:
        pytest.skip("there is only one core")
    return allowed_cores()


@pytest.fixture
def npu_smi(cores, tmp_path, monkeypatch):
    """NPU0 is near the second core, and NPU1 near the first."""
    folder = tmp_path / "tool"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    return NpuSmi(folder, [cores[1], cores[0]])


@pytest.fixture
def start():
    workers = []

    def start_worker(*through, **options):
        workers.append(Worker(through, **options))
        return workers[-1]

    yield start_worker
    for worker in workers:
        worker.end()


def outcome_of(*arguments, status=0, **options):
    """The bindings by pid, and standard error."""
    result = launch("bind", "--json", *arguments, **options)
    assert result.returncode == status, result.stderr
    return {one["pid"]: one for one in json.loads(result.stdout)["bindings"]}, result.stderr


def log_text():
    return "".join(file.read_text() for file in Path().glob("bind_core_*.log"))


def records():
    return list(Path(os.environ["XDG_STATE_HOME"]).rglob("*.json"))


class TestSearch:
    def test_every_thread_and_child_is_bound_and_nothing_else(self, npu_smi, cores, start):
        first, second, bystander = start(), start(), start()
        child = first.start("child")
        npu_smi.lists({first.pid: 0, second.pid: 1})
        bindings, errors = outcome_of()
        assert errors == ""
        assert {pid: (one["device"], cpus_in(one["cpus"])) for pid, one in bindings.items()} == {
            first.pid: ("NPU0", cores[1]),
            child: ("NPU0", cores[1]),
            second.pid: ("NPU1", cores[0]),
        }
        assert (bindings[first.pid]["threads"], bindings[first.pid]["status"]) == (4, "bound")
        second.start("thread")
        assert is_on(cores[1], first.pid, child)
        assert is_on(cores[0], second.pid, second.start("child"))
        assert is_on(ALLOWED, bystander.pid, os.getpid())
        [log] = Path().glob("*.log")
        assert re.fullmatch(r"bind_core_\d{4}(_\d\d){5}\.log", log.name)
        assert_mentions(log.read_text(), f"pid {first.pid} ", f"pid {second.pid} ", "NPU1")

    def test_separate_jobs_do_not_overlap_beside_idle_devices(self, npu_smi, cores, start):
        npu_smi = NpuSmi(npu_smi.folder, [cores[0] | cores[1]] * 2)
        for npu in (1, 0):
            worker = start()
            npu_smi.lists({worker.pid: npu})
            outcome_of()
            assert is_on(cores[npu], worker.pid)

    def test_it_looks_five_times_and_then_fails(self, npu_smi):
        assert_mentions(error_of("bind", *QUICKLY), "no process", "5 looks", "--watch")
        assert npu_smi.looks() == 5

    def test_a_later_look_finds_a_worker(self, npu_smi, cores, start):
        worker = start()
        npu_smi.lists({worker.pid: 0})
        (npu_smi.folder / "info").rename(npu_smi.folder / "busy")
        npu_smi.lists({})
        npu_smi.runs(
            f'cd "{npu_smi.folder}"; [ $(grep -cx info asked) = 3 ] && cp busy info\n',
        )
        outcome_of(*QUICKLY)
        assert npu_smi.looks() == 3
        assert is_on(cores[1], worker.pid)

    def test_with_no_accelerator_it_says_what_to_do(self):
        assert_mentions(error_of("bind"), "no accelerator", "--pid")

    def test_without_affinity_it_names_the_remedy_and_slices_evenly(self, npu_smi, start):
        npu_smi.answer("info -t topo", "This device does not support querying topo.\n")
        first, second = start(), start()
        npu_smi.lists({first.pid: 0, second.pid: 1})
        bindings, errors = outcome_of()
        assert_mentions(errors, "Ascend HDK 23.0.RC2", "even slices")
        one, other = (cpus_in(bindings[worker.pid]["cpus"]) for worker in (first, second))
        assert (one & other, one | other) == (set(), ALLOWED)
        assert is_on(one, first.pid)

    def test_it_stays_inside_the_cpus_that_it_is_allowed(self, npu_smi, cores, start):
        worker = start()
        npu_smi.lists({worker.pid: 0})
        _, errors = outcome_of(preexec_fn=lambda: os.sched_setaffinity(0, cores[0]))
        assert_mentions(errors, "near NPU0", "not allowed")
        assert is_on(cores[0], worker.pid)

    def test_watch_binds_newcomers_until_it_is_stopped(self, npu_smi, cores, start):
        with subprocess.Popen(
            [COMMAND, "bind", "--watch", "--json", *QUICKLY], stdout=subprocess.PIPE
        ) as watch:
            try:
                npu_smi.wait_for_a_whole_look()
                worker = start()
                npu_smi.lists({worker.pid: 1})
                wait_until(lambda: is_on(cores[0], worker.pid))
                os.sched_setaffinity(worker.start("thread"), ALLOWED)
                wait_until(lambda: is_on(cores[0], worker.pid))
                npu_smi.answer("info", "nonsense")
                npu_smi.wait_for_a_whole_look()
                assert is_on(cores[0], worker.pid)
            finally:
                watch.terminate()
            assert [one["pid"] for one in json.load(watch.stdout)["bindings"]] == [worker.pid]
        assert watch.returncode == 0


class TestPids:
    def test_only_the_named_job_is_bound(self, npu_smi, cores, start):
        mine, theirs = start(), start()
        npu_smi.lists({mine.pid: 0, theirs.pid: 1})
        assert_mentions(text_of("bind", "--pid", mine.pid), str(mine.pid), "NPU0", "bound")
        assert is_on(cores[1], mine.pid)
        assert is_on(ALLOWED, theirs.pid)

    def test_with_no_accelerator_workers_are_spread(self, cores, start):
        launcher = start()
        children = [launcher.start("child") for _ in range(2)]
        bindings, _ = outcome_of("--pid", launcher.pid)
        one, other = (cpus_in(bindings[child]["cpus"]) for child in children)
        assert (one & other, one | other) == (set(), ALLOWED)
        assert is_on(one, children[0]) and is_on(other, children[1])
        assert is_on(ALLOWED, launcher.pid)

    def test_watch_ends_with_the_job(self, npu_smi, cores, start):
        worker = start()
        with subprocess.Popen([COMMAND, "bind", "--watch", f"--pid={worker.pid}"]) as watch:
            try:
                npu_smi.wait_for_a_whole_look()
                npu_smi.lists({worker.pid: 0})
                wait_until(lambda: is_on(cores[1], worker.pid))
            finally:
                worker.end()
        assert watch.returncode == 0


class TestTrouble:
    def test_a_process_that_exits_midway_spoils_nothing_else(self, npu_smi, cores, start):
        doomed, survivor = start(), start()
        npu_smi.lists({doomed.pid: 0, survivor.pid: 1})
        npu_smi.runs(self.killing(doomed))
        bindings, errors = outcome_of()
        assert [bindings[one.pid]["status"] for one in (doomed, survivor)] == ["exited", "bound"]
        assert_mentions(errors, f"pid {doomed.pid} ", "exited")
        assert is_on(cores[0], survivor.pid)

    def test_a_named_process_that_exits_midway_is_a_failure(self, npu_smi, start):
        doomed = start()
        npu_smi.runs(self.killing(doomed))
        _, errors = outcome_of("--pid", doomed.pid, status=1)
        assert_mentions(errors, f"pid {doomed.pid} ", "exited")

    @staticmethod
    def killing(worker):
        """It stays a zombie, and so keeps its pid, until the test ends."""
        stat = f"/proc/{worker.pid}/stat"
        is_dead = f"""awk '{{exit !($3 == "Z" && $20 == 1)}}' {stat}"""
        return f"kill -9 {worker.pid}; until {is_dead}; do :; done"

    def test_a_pid_that_is_no_process(self, start):
        thread = start().start("thread")
        _, errors = outcome_of("--pid", f"{thread},{2**31 - 1}", status=1)
        assert_mentions(errors, f"pid {thread} ", f"pid {2**31 - 1} ", "no such process")

    def test_denied_permission(self, npu_smi, start):
        worker = start()
        npu_smi.lists({worker.pid: 0})
        # The kernel protects a process from one that has fewer capabilities.
        weakened = ["setpriv", "--bounding-set=-sys_nice", "--inh-caps=-sys_nice"]
        probe = f"import os; os.sched_setaffinity({worker.pid}, {ALLOWED})"
        if not shutil.which("setpriv") or b"PermissionError" not in (
            subprocess.run([*weakened, sys.executable, "-c", probe], capture_output=True).stderr
        ):
            pytest.skip("it takes root to start a process that may not move another")
        bindings, errors = outcome_of(status=1, through=weakened)
        assert bindings[worker.pid]["status"] == "failed"
        for text in (errors, log_text()):
            assert_mentions(text, f"pid {worker.pid} ", "permission denied", "CAP_SYS_NICE")
        assert is_on(ALLOWED, worker.pid)

    def test_a_hung_tool_is_ended(self, npu_smi):
        npu_smi.runs("exec sleep 1000")
        assert_mentions(error_of("bind", "--timeout=0.1"), "`npu-smi info` did not answer")

    def test_a_hung_tool_does_not_keep_a_command_from_running(self, npu_smi):
        npu_smi.runs("exec sleep 1000")
        result = launch("bind", "--timeout=0.1", "--", "echo", "ran")
        assert (result.returncode, result.stdout) == (0, "ran\n")
        assert_mentions(result.stderr, "did not answer")

    @pytest.mark.parametrize(
        ("script", "cause"),
        [
            (r"printf '\377\033[2J | 1 | 2 |'; exit", "cannot be understood: '??[2J | 1 | 2 |'"),
            ("echo dcmi module initialize failed; exit 3", "failed: 'dcmi module initialize"),
        ],
    )
    def test_a_garbled_or_failing_tool_is_quoted(self, npu_smi, start, script, cause):
        npu_smi.runs(script)
        assert_mentions(error_of("bind"), "`npu-smi info`", cause)
        assert_mentions(outcome_of("--pid", start().pid, status=1)[1], cause, "cannot tell")

    def test_memory_that_cannot_follow_is_a_warning(self, npu_smi, start, monkeypatch):
        if {0, 1} - ALLOWED or Path("/sys/devices/system/node/node1").exists():
            pytest.skip("it needs CPUs 0 and 1, and no node 1")
        monkeypatch.setenv("HWLOC_SYNTHETIC", "package:2 numa:1 core:1 pu:1")
        monkeypatch.setenv("HWLOC_THISSYSTEM", "1")
        worker = start()
        NpuSmi(npu_smi.folder, [{0}, {1}]).lists({worker.pid: 1})
        bindings, errors = outcome_of()
        assert bindings[worker.pid]["nodes"] == [1]
        assert_mentions(errors, f"pid {worker.pid} is bound, but the memory")
        assert is_on({1}, worker.pid)

    def test_a_record_that_cannot_be_kept_is_a_warning(self, npu_smi, cores, start, monkeypatch):
        monkeypatch.setenv("XDG_STATE_HOME", "/dev/null")
        worker = start()
        npu_smi.lists({worker.pid: 0})
        assert_mentions(outcome_of()[1], "--undo will not work", "/dev/null")
        assert is_on(cores[1], worker.pid)

    @pytest.mark.parametrize(
        ("line", "cause"),
        [
            ("-t=10001", "0 to 10000"),
            ("--time -1", "0 to 10000"),
            ("-t 1.5", "0 to 10000"),
            ("--pid 0", "--pid"),
            ("--pid me", "--pid"),
            ("--", "a command after"),
            ("-app=true -- true", "only one"),
            ("--undo -- true", "--undo"),
            ("--dry-run --watch", "--watch"),
            ("train.py", "train.py"),
        ],
    )
    def test_wrong_usage(self, line, cause):
        assert_mentions(error_of("bind", *line.split(), status=2), cause)


class TestDryRun:
    def test_it_shows_the_plan_and_changes_nothing(self, npu_smi, cores, start):
        worker = start()
        npu_smi.lists({worker.pid: 0})
        assert re.search(rf"{worker.pid} .* NPU0 .* planned", text_of("bind", "--dry-run"))
        assert cpus_in(outcome_of("--dry-run")[0][worker.pid]["cpus"]) == cores[1]
        text_of("bind", "--dry-run", "--", "touch", "ran")
        assert is_on(ALLOWED, worker.pid)
        assert (os.listdir(), records()) == (["tool"], [])

    def test_for_another_machine(self, npu_smi, monkeypatch):
        shape = "package:2 numa:1 l3:2 core:2 pu:2"
        subprocess.run(["lstopo-no-graphics", "--input", shape, "other.xml"], check=True)
        monkeypatch.setenv("HWLOC_XMLFILE", "other.xml")
        npu_smi = NpuSmi(npu_smi.folder, [range(8, 16), range(8), range(8, 16)])
        npu_smi.lists({5_000_000: 2})
        plan = json_of("bind", "--dry-run")
        assert [device["cpus"] for device in plan["devices"]] == ["8-11", "0-7", "12-15"]
        assert [(one["pid"], one["cpus"], one["nodes"]) for one in plan["bindings"]] == [
            (5_000_000, "12-15", [1])
        ]
        assert_mentions(error_of("bind"), "another machine", "--dry-run")

    def test_a_topology_that_cannot_be_read_is_not_replaced_by_this_one(self, monkeypatch):
        monkeypatch.setenv("HWLOC_XMLFILE", "gone.xml")
        assert_mentions(error_of("bind", "--dry-run"), "HWLOC_XMLFILE", "gone.xml", "No such file")


class TestUndo:
    def test_each_thread_gets_its_own_mask_back(self, npu_smi, cores, start):
        worker = start()
        os.sched_setaffinity(worker.start("thread"), cores[0])
        before = masks_of(worker.pid)
        for npu in (1, 0):
            npu_smi.lists({worker.pid: npu})
            outcome_of()
        late_thread, late_child = worker.start("thread"), worker.start("child")
        assert outcome_of("--undo", "--dry-run")[0].keys() == {worker.pid, late_child}
        assert is_on(cores[1], worker.pid, late_child)
        bindings, _ = outcome_of("--undo")
        assert bindings[worker.pid]["status"] == "restored"
        assert masks_of(worker.pid) == {**before, late_thread: ALLOWED}
        assert is_on(ALLOWED, late_child)
        assert (records(), outcome_of("--undo")[0]) == ([], {})

    def test_it_can_be_for_one_process_and_spares_later_changes(self, npu_smi, cores, start):
        first, second = start(), start()
        npu_smi.lists({first.pid: 0, second.pid: 1})
        outcome_of()
        moved = first.start("thread")
        os.sched_setaffinity(moved, cores[0])
        outcome_of("--undo", "--pid", first.pid)
        assert masks_of(first.pid) == {
            **dict.fromkeys(masks_of(first.pid), ALLOWED),
            moved: cores[0],
        }
        assert is_on(cores[0], second.pid)

    def test_a_pid_that_was_used_again_is_left_alone(self, npu_smi, cores, start):
        worker = start()
        npu_smi.lists({worker.pid: 0})
        outcome_of()
        [record] = records()
        record.rename(record.with_name(f"{worker.pid}-1.json"))
        assert outcome_of("--undo")[0] == {}
        assert is_on(cores[1], worker.pid)

    def test_a_record_from_a_later_release_is_kept(self, npu_smi, start):
        npu_smi.lists({start().pid: 0})
        outcome_of()
        [record] = records()
        record.write_text('{"version": 2}')
        assert_mentions(outcome_of("--undo", status=1)[1], record.name, "version 2")
        assert record.exists()

    def test_a_running_launch_does_not_bind_again(self, npu_smi, cores, start):
        worker = start(COMMAND, "bind", *QUICKLY, "--")
        npu_smi.lists({worker.pid: 0})
        wait_until(lambda: is_on(cores[1], worker.pid))
        # Held in the tool, the launcher cannot look while the masks are half restored.
        npu_smi.runs("touch waiting; until [ -e go ]; do sleep 0.01; done")
        wait_until(Path("waiting").exists)
        outcome_of("--undo")
        Path("go").touch()
        npu_smi.wait_for_a_whole_look()
        assert is_on(ALLOWED, worker.pid)


class TestLaunch:
    @pytest.mark.parametrize(
        "spelling", [["-app={}"], ["-app", "{}"], ["--application={}", "-t=0"], ["-t=9", "-app={}"]]
    )
    def test_a_line_keeps_its_quoting(self, spelling):
        line = """printf '[%s]' "a  b" 'c;d' -t=1"""
        assert (
            launch("bind", *(word.format(line) for word in spelling)).stdout == "[a  b][c;d][-t=1]"
        )

    def test_arguments_streams_and_status_are_the_commands(self):
        words = ["a  b", "", "-app=x", "--json", "--", "$HOME"]
        script = 'cat; printf "[%s]" "$@"; echo oops >&2; exit 42'
        result = launch("bind", "--", "sh", "-c", script, "sh", *words, input="in")
        assert (result.returncode, result.stderr) == (42, "oops\n")
        assert result.stdout == "in" + "".join(f"[{word}]" for word in words)

    def test_a_command_that_cannot_run(self):
        assert_mentions(error_of("bind", "--", "./gone"), "./gone", "No such file")

    @pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1])
    @pytest.mark.parametrize("as_line", [False, True])
    def test_signals_go_to_the_command_and_its_death_is_passed_on(self, number, as_line):
        how = [f"-app={shlex.join(WORKER_COMMAND)}"] if as_line else ["--", *WORKER_COMMAND]
        pipe = subprocess.PIPE
        with subprocess.Popen([COMMAND, "bind", *how], stdin=pipe, stdout=pipe) as keener:
            pid = int(keener.stdout.readline())
            keener.send_signal(number)
            assert keener.wait(100) == -number
            assert not Path(f"/proc/{pid}").exists()

    def test_ctrl_c_comes_once(self):
        script = (
            "import signal as s; both = {s.SIGINT, s.SIGTERM}\n"
            "s.pthread_sigmask(s.SIG_BLOCK, both)\n"
            "print('ready', flush=True); count = 0\n"
            "while s.sigwait(both) == s.SIGINT: count += 1; print('got', flush=True)\n"
            "raise SystemExit(count)"
        )
        keyboard, terminal = pty.openpty()
        command = ["setsid", "--ctty", COMMAND, "bind", "--", sys.executable, "-c", script]
        with subprocess.Popen(command, stdin=terminal, stdout=subprocess.PIPE) as keener:
            keener.stdout.readline()
            # Stopped, Keener could pass the signal on only after the command has taken its own.
            keener.send_signal(signal.SIGSTOP)
            os.waitpid(keener.pid, os.WUNTRACED)
            os.write(keyboard, b"\x03")
            keener.stdout.readline()
            keener.send_signal(signal.SIGCONT)
            keener.terminate()
            assert keener.wait(100) == 1
        os.close(keyboard)
        os.close(terminal)

    def test_ignored_and_blocked_signals_and_open_files_are_the_callers(self):
        def unusual():
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR2})

        for show in (["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]):
            direct = subprocess.check_output(show, preexec_fn=unusual, text=True)
            assert text_of("bind", "--", *show, preexec_fn=unusual) == direct

    def test_visible_devices_place_it_before_it_starts(self, npu_smi, cores, monkeypatch):
        monkeypatch.setenv("ASCEND_RT_VISIBLE_DEVICES", "1")
        assert cpus_in(text_of("bind", "--", *SHOW_MASK)) == cores[0]
        assert records() == []

    def test_time_puts_the_binding_off(self, npu_smi, monkeypatch):
        monkeypatch.setenv("ASCEND_RT_VISIBLE_DEVICES", "1")
        result = launch("bind", "-t=10000", "--", *SHOW_MASK)
        assert (result.returncode, cpus_in(result.stdout), npu_smi.looks()) == (0, ALLOWED, 0)
        assert_mentions(result.stderr, "ended before it was bound")

    def test_a_later_worker_is_bound_and_another_job_is_not(self, npu_smi, cores, start):
        theirs = start()
        launcher = start(COMMAND, "bind", "--json", *QUICKLY, "--")
        worker = launcher.start("child")
        npu_smi.lists({worker: 0, theirs.pid: 1})
        wait_until(lambda: is_on(cores[1], worker))
        npu_smi.lists({theirs.pid: 1})
        npu_smi.wait_for_a_whole_look()
        assert is_on(cores[1], worker), "it has only let go of its device"
        assert is_on(ALLOWED, launcher.pid, theirs.pid)
        bindings = json.loads(launcher.end())["bindings"]
        assert [(one["pid"], one["device"]) for one in bindings] == [(worker, "NPU0")]

    def test_workers_that_a_script_leaves_behind_are_bound(self, npu_smi, cores, start):
        script = ["sh", "-c", 'exec 3<&0; "$@" <&3 &', "sh"]
        worker = start(COMMAND, "bind", "--watch", *QUICKLY, "--", *script)
        stat = Path(f"/proc/{worker.pid}/stat")
        wait_until(lambda: int(stat.read_text().split()[3]) == worker.process.pid)
        npu_smi.lists({worker.pid: 1})
        wait_until(lambda: is_on(cores[0], worker.pid))
        worker.end()
        assert worker.process.returncode == 0

    def test_children_from_the_callers_shell_are_not_the_jobs(self):
        line = 'exec "$0" bind --watch --json -- true > >(cat)'
        result = subprocess.run(["bash", "-c", line, COMMAND], capture_output=True, timeout=100)
        assert [one["name"] for one in json.loads(result.stdout)["bindings"]] == ["true"]

    def test_a_program_may_pin_its_own_threads(self, npu_smi, cores, start):
        worker = start(COMMAND, "bind", *QUICKLY, "--")
        pinned = worker.start("thread")
        os.sched_setaffinity(pinned, cores[0])
        npu_smi.wait_for_a_whole_look()
        assert os.sched_getaffinity(pinned) == cores[0]

    def test_a_worker_stays_put_when_another_ends(self, npu_smi, start):
        launcher = start(COMMAND, "bind", *QUICKLY, "--", stderr=subprocess.DEVNULL)
        first, second = launcher.start("child"), launcher.start("child")
        wait_until(lambda: not os.sched_getaffinity(first) & os.sched_getaffinity(second))
        place = os.sched_getaffinity(first)
        os.kill(second, signal.SIGKILL)
        npu_smi.wait_for_a_whole_look()
        npu_smi.wait_for_a_whole_look()
        assert is_on(place, first)


class TestCpusFlag:
    def test_every_thread_of_bench_is_confined(self, cores):
        command = [COMMAND, "bench", DEMO_MODEL, "--seconds=1000", "--cpus", list_of(cores[1])]
        with subprocess.Popen(command) as bench:
            try:
                wait_until(lambda: is_on(cores[1], bench.pid))
            finally:
                bench.kill()

    def test_tune_sizes_its_pool_from_it(self):
        result = launch("tune", DEMO_MODEL, "--budget=0.2", "--json", f"--cpus={max(ALLOWED)}")
        assert json.loads(result.stdout)["threads"] == 1

    @pytest.mark.parametrize("command", ["bench", "tune"])
    def test_wrong_lists(self, command):
        assert_mentions(error_of(command, DEMO_MODEL, "--cpus=3-1", status=2), "0-11,48-59")
        partly_absent = f"--cpus={min(ALLOWED)},8191"
        assert_mentions(error_of(command, DEMO_MODEL, partly_absent), "--cpus", "CPUs 8191 are")
