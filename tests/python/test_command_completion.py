"""Completion, in the real shells."""

import os
import pty
import re
import select
import shlex
import subprocess
from pathlib import Path

import pytest
from command import COMMAND, offered

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

# What is typed before the tab, and what the shell should make of it.
LINES = {
    "qua": "quantize",
    "bank ex": "bank export",
    "run m --prep": "run m --preprocess",
    "run m --precision b": "run m --precision bf16",
    "run m --precision=b": "run m --precision=bf16",
    "bench --device o": "bench --device opencl",
    "run res": "run resnet.onnx",
    "run m --labels res": "run m --labels resnet.onnx",
    "run m --labels=res": "run m --labels=resnet.onnx",
}


@pytest.fixture
def environment():
    Path("resnet.onnx").touch()
    path = f"{COMMAND.parent}:{os.environ['PATH']}"
    return os.environ | {"PATH": path, "HOME": os.getcwd(), "TERM": "dumb"}


def test_candidates():
    assert {"run", "tune", "bank", "completion"} <= set(offered(""))
    assert offered("tune", "--bu") == ["--budget"]
    assert offered("run", "--device", "") == ["cpu", "opencl", "vta"]
    assert offered("run", "--precision", "=") == ["f32", "bf16", "f16"]
    assert offered("run", "--json", "--to") == ["--top"]
    # These are for the shell to complete, and AOE's refused flags are not offered.
    assert offered("run", "") == offered("run", "--top", "") == offered("bind", "--", "-") == []
    assert offered("tune", "--insert_op") == []


@pytest.mark.parametrize(
    ("shell", "set_up"),
    [(["bash", "--norc", "-i"], ":"), (["zsh", "-f", "-i"], "autoload compinit; compinit -u -D")],
    ids=["bash", "zsh"],
)
def test_a_tab_at_the_prompt(shell, set_up, environment):
    terminal, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}

    def printed_after(keys):
        os.write(terminal, keys.encode())
        text = ""
        while not (found := re.search(r"<(.*)>\r\n", text.rpartition("result:")[2])):
            assert select.select([terminal], [], [], 100)[0], text
            text += os.read(terminal, 4096).decode()
        return found[1]

    with subprocess.Popen(["setsid", "--ctty", *shell], env=environment, **streams) as process:
        try:
            os.close(theirs)
            show = 'show() { printf "%s%s%s\\n" res"ult:<" "$*" ">"; }'
            script = f"source <(keener completion {shell[0]})"
            assert printed_after(f"bindkey -e; {set_up}; {show}; {script}; show ready\n") == "ready"
            for typed, completed in LINES.items():
                # Ctrl-A goes to the start of the line.
                assert printed_after(f"keener {typed}\t\x01show \n") == f"keener {completed}"
        finally:
            process.kill()
            os.close(terminal)


@pytest.mark.parametrize("typed", LINES)
def test_fish(typed, environment):
    script = f"keener completion fish | source; complete -C {shlex.quote('keener ' + typed)}"
    printed = subprocess.check_output(["fish", "--no-config", "-c", script], env=environment)
    assert printed.decode().split()[0] == LINES[typed].split()[-1]
