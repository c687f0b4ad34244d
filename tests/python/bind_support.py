"""Real processes to bind, and a stand-in npu-smi that names only those."""

import os
import subprocess
import sys
from pathlib import Path

from command import wait_until

ALLOWED = os.sched_getaffinity(0)

# Prints its pid, and then obeys and answers each line of its input.
WORKER = """
import os, sys, threading

def start_thread():
    thread = threading.Thread(target=threading.Event().wait, daemon=True)
    thread.start()
    return thread.native_id

def start_child():
    gone, alive = os.pipe()
    if pid := os.fork():
        return pid
    os.close(alive)
    os.read(gone, 1)
    os._exit(0)

for _ in range(3):
    start_thread()
print(os.getpid(), flush=True)
for line in sys.stdin:
    print({"thread": start_thread, "child": start_child}[line.strip()](), flush=True)
"""
WORKER_COMMAND = [sys.executable, "-S", "-W", "ignore", "-c", WORKER]


def cpus_in(text):
    ranges = [[int(end) for end in part.split("-")] for part in text.split(",")]
    return {cpu for ends in ranges for cpu in range(ends[0], ends[-1] + 1)}


def list_of(cpus):
    return ",".join(map(str, sorted(cpus)))


def allowed_cores():
    files = (f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list" for cpu in ALLOWED)
    cores = {frozenset(cpus_in(Path(file).read_text()) & ALLOWED) for file in files}
    return sorted(map(set, cores), key=min)


def masks_of(pid):
    """By thread."""
    return {int(t): os.sched_getaffinity(int(t)) for t in os.listdir(f"/proc/{pid}/task")}


def is_on(cpus, *pids):
    return all(mask == cpus for pid in pids for mask in masks_of(pid).values())


class Worker:
    """A process with four threads. `through` may launch it. It ends when its input does."""

    def __init__(self, through=(), **options):
        self.process = subprocess.Popen(
            [*map(str, through), *WORKER_COMMAND],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            **options,
        )
        self.pid = int(self.process.stdout.readline())

    def start(self, kind):
        print(kind, file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline())

    def end(self):
        """Returns the rest of the output."""
        return "" if self.process.stdout.closed else self.process.communicate(timeout=100)[0]


class NpuSmi:
    """NPU n is near `places[n]`. Their PCI addresses are on no real bus."""

    def __init__(self, folder, places):
        self.folder = folder
        self.count = len(places)
        rows = (f"NPU{n}  X  HCCS  {list_of(cpus)}\n" for n, cpus in enumerate(places))
        self.answer("info -t topo", "      NPU0  NPU1  CPU Affinity\n" + "".join(rows))
        self.lists({})
        self.runs()

    def runs(self, prelude=""):
        """`prelude` is shell code that runs before each answer."""
        folder = self.folder
        self.write(
            "npu-smi", f'#!/bin/sh\necho "$*" >> "{folder}/asked"\n{prelude}\ncat "{folder}/$*"\n'
        )

    def answer(self, arguments, text):
        self.write(arguments, text)

    def lists(self, npu_by_pid):
        chips = (f"| {n} X | OK |\n| 0 | FFFE:{n:02X}:00.0 |\n+==+\n" for n in range(self.count))
        rows = (f"| {n} 0 | {pid} | python | 1 |\n" for pid, n in npu_by_pid.items())
        self.answer(
            "info",
            f"| NPU Name | Health |\n| Chip | Bus-Id |\n+==+\n{''.join(chips)}"
            f"| NPU Chip | Process id | Process name | Process memory(MB) |\n{''.join(rows)}",
        )

    def looks(self):
        asked = self.folder / "asked"
        return asked.read_text().splitlines().count("info") if asked.exists() else 0

    def wait_for_a_whole_look(self):
        enough = self.looks() + 2
        wait_until(lambda: self.looks() >= enough)

    def write(self, name, text):
        """At once, since the command may be reading."""
        partial = self.folder / "partial"
        partial.write_text(text, errors="surrogateescape")
        partial.chmod(0o755)
        partial.replace(self.folder / name)
