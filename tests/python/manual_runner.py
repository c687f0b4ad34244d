"""Runs one page's commands and Python, as they are written, in the working folder.

It must be the first process of new network and process namespaces, where the pages' addresses,
ports and process ids are free and belong to nobody else.
"""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from bind_support import ALLOWED, NpuSmi
from command import PROJECT
from manual import blocks_of

import keener

NETWORK = """
link set lo up
address add 192.168.1.1 dev lo
address add 192.168.1.20 dev lo
route add local 192.168.1.2 dev lo src 192.168.1.1
"""
PROCESS_ID = 4711
LISTENERS = ("keener serve", "keener agent", "keener nic")
# These build or install the project, which the tests of packages and deployments do their own way.
INSTALLERS = ("make ", "setup/", "sudo ", "pip ", "python3 -m venv", ". ", "podman ", "kubectl ")
# What a page takes to have been done already.
PRELUDES = {
    "docs/aoe.md": [
        "keener certs create --host-ip 192.168.1.20 --device-ip 192.168.1.20",
        "keener agent --ip 192.168.1.20",
    ],
    "docs/bank.md": ["keener tune model.onnx"],
    "docs/profile.md": ["keener profile -r after -- python infer.py"],
}


def commands_of(page):
    for block in blocks_of(page, "sh"):
        for line in block.replace("\\\n", "").splitlines():
            if command := re.sub(r"(^|\s+)#.*", "", line):
                yield command


def briefly(command):
    """The only change to what a page says: searches and recordings last a second."""
    command = re.sub(r" --budget \d+", "", command).replace("keener tune", "keener tune --budget 1")
    return re.sub(r" -d \d+", " -d 1", command)


def check_installer(command):
    """Its target, or the project's files that it names, must at least exist."""
    if target := re.match(r"make ([\w-]+)", command):
        assert re.search(rf"^{target[1]}:", (PROJECT / "Makefile").read_text(), re.M), command
    for path in re.findall(r"(?:deploy|setup)/\S+", command):
        assert (PROJECT / path).exists(), command


class Terminal:
    def __init__(self):
        self.listeners = {}

    def run(self, command):
        print("$", command, flush=True)
        kind = next((kind for kind in LISTENERS if command.startswith(kind)), None)
        if kind is not None:
            self.listen(kind, command.removesuffix("&"))
        elif command.startswith(INSTALLERS):
            check_installer(command)
        else:
            subprocess.run(["bash", "-o", "pipefail", "-c", briefly(command)], check=True)

    def listen(self, kind, command):
        """In the place of the last of its kind, as after a Ctrl-C."""
        self.stop(kind)
        process = subprocess.Popen(f"exec {command}", shell=True, stderr=subprocess.PIPE, text=True)
        self.listeners[kind] = process
        for line in process.stderr:
            print(line, end="")
            if re.match("keener: (ready|listening)", line):
                return
        raise AssertionError(command)

    def stop(self, kind):
        if process := self.listeners.pop(kind, None):
            process.terminate()
            process.communicate()
            assert process.returncode == 0


def set_the_scene():
    subprocess.run(["ip", "-batch", "-"], input=NETWORK, text=True, check=True)
    Path("/proc/sys/kernel/ns_last_pid").write_text(str(PROCESS_ID - 1))
    assert subprocess.Popen(["sleep", "infinity"]).pid == PROCESS_ID
    NpuSmi(Path("bin").absolute(), [ALLOWED]).lists({PROCESS_ID: 0})


def main(page):
    set_the_scene()
    terminal = Terminal()
    for command in [*PRELUDES.get(page, []), *commands_of(page)]:
        terminal.run(command)
    for kind in LISTENERS:
        terminal.stop(kind)

    image = np.load("input.npy")
    names = {"keener": keener, "np": np, "array": image, "images": [image, 1 - image]}
    for block in blocks_of(page, "python"):
        exec(re.sub(r"budget=\d+", "budget=1", block), names)


if __name__ == "__main__":
    main(sys.argv[1])
