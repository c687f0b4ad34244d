"""What `keener profile` costs a program: on ResNet-18, and for each OpenCL call."""

import argparse
import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from functools import partial

from bench import markdown
from bench.catalog import Variant, model_path
from bench.measure import interleave, median_ratio
from bench.serving.rig import KEENER

PLAIN, PROFILED = "plain", "profiled"
KERNELS = 100_000


def _printed(command: Sequence[object], is_profiled: bool) -> str:
    with tempfile.TemporaryDirectory() as folder:
        words = [KEENER, "profile", "-r", folder, "--", *command] if is_profiled else command
        return subprocess.run(
            list(map(str, words)), check=True, capture_output=True, text=True
        ).stdout


def _both(
    command: Sequence[object], read: Callable[[str], float], rounds: int
) -> dict[str, list[float]]:
    def turn(is_profiled: bool) -> float:
        return read(_printed(command, is_profiled))

    return interleave({PLAIN: partial(turn, False), PROFILED: partial(turn, True)}, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=21)
    rounds = parser.parse_args().rounds

    rows = []
    for threads in (1, 2):
        command = [KEENER, "bench", model_path("resnet18", Variant.STATIC), "--json"]
        command += ["--threads", str(threads), "--seconds", "0.7"]
        times = _both(command, lambda printed: float(json.loads(printed)["median_ms"]), rounds)
        rows.append(
            {
                "Threads": str(threads),
                "Plain, ms": f"{statistics.median(times[PLAIN]):.2f}",
                "Overhead": f"{median_ratio(times[PROFILED], times[PLAIN]) - 1:.1%}",
            }
        )
    print(markdown.section("ResNet-18", "The median ratio within interleaved rounds.", rows))

    tiny = [KEENER.with_name("planted"), "tiny", KERNELS]
    times = _both(tiny, lambda printed: float(printed.split()[0]) / 1e3, rounds // 3)
    row = {f"{name}, us": f"{statistics.median(own):.2f}" for name, own in times.items()}
    added = statistics.median(b - a for a, b in zip(times[PLAIN], times[PROFILED], strict=True))
    method = f"For each of {KERNELS:,} tiny kernels, from its enqueuing to its end."
    print(markdown.section("OpenCL", method, [row | {"added, us": f"{added:.2f}"}]))


if __name__ == "__main__":
    main()
