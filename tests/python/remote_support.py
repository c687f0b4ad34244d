"""Certificates, and agents on ports of the tests' own."""

import os
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from command import COMMAND, text_of

LOOPBACK = "127.0.0.1"
PASSWORD = "correct horse 9"


def created(folder="certs", host=LOOPBACK, device=LOOPBACK):
    text_of("certs", "create", "--host-ip", host, "--device-ip", device, "-o", folder)
    return folder


def openssl(line, folder):
    """PASSWORD in the line stands for the password."""
    words = [word.replace("PASSWORD", f"pass:{PASSWORD}") for word in line.split()]
    subprocess.run(["openssl", *words], cwd=folder, check=True, capture_output=True)


def is_running(process_id):
    try:
        return Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@dataclass
class Agent:
    process: subprocess.Popen
    address: str
    port: int

    def flags(self, certs="certs"):
        """Those that point `keener tune` at it."""
        return ["--ip", self.address, "--port", self.port, "--certs", certs]

    def wait_for_line(self, words):
        assert any(words in line for line in self.process.stderr), words

    def worker(self):
        """The id of its child, or None."""
        for task in os.listdir(f"/proc/{self.process.pid}/task"):
            try:
                children = Path(f"/proc/{self.process.pid}/task/{task}/children").read_text()
            except (FileNotFoundError, ProcessLookupError):
                continue
            if children:
                return int(children)
        return None


@contextmanager
def running_agent(*flags, certs="certs", through=()):
    command = [*through, COMMAND, "agent", "--port", "0", *map(str, flags)]
    command += ["--certs", certs] if certs else []
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # In the tests' own job, a stopped agent would be hung up on if their shell ended.
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as process:
        try:
            line = process.stderr.readline()
            assert "listening on" in line, line
            address, _, port = line.split()[-1].rpartition(":")
            yield Agent(process, address.strip("[]"), int(port))
        finally:
            process.kill()
