"""Running the `keener` command, and checking what every command promises."""

import json
import os
import subprocess
import time
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
COMMAND = Path(os.environ.get("KEENER_COMMAND", PROJECT / "build/release/bin/keener"))
BUILD = COMMAND.parents[1]
DEMO_MODEL = PROJECT / "examples/fashion/fashion.onnx"
DATASET = Path("/usr/share/datasets/fashion-mnist")


def launch(*arguments, through=(), **options):
    command = [*through, COMMAND, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, errors="replace", timeout=120, **options
    )


def text_of(*arguments, **options):
    result = launch(*arguments, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def json_of(*arguments, **options):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(text_of(*arguments, "--json", **options), parse_constant=refuse)


def offered(*words):
    """What a shell may complete the last word to."""
    return [line.partition("\t")[0] for line in text_of("--complete", *words).splitlines()]


def error_of(*arguments, status=1):
    result = launch(*arguments)
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    assert result.stderr.startswith("keener: ")
    return result.stderr


def assert_mentions(message, *parts):
    assert [part for part in parts if part not in str(message)] == [], message


def wait_until(condition):
    """Returns its first true value. The limit only keeps a failing test from hanging."""
    deadline = time.monotonic() + 100
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result
