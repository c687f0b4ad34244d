"""Times Keener and its peers in int8 and in bf16, and prints Markdown tables."""

import argparse
import statistics
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from bench import markdown
from bench.catalog import TITLES, Variant, model_path
from bench.engines import OPENVINO, REFERENCE, TUNED, UNTUNED
from bench.flags import add_tuning_flags, tuner_for
from bench.inputs import Array
from bench.measure import LEAST_RUNS_PER_TURN, TURN_SECONDS, interleave, median_ratio
from bench.quantized import feeds_of, int8_model
from bench.remote import Case, RemoteEngine
from bench.tuning import Tuner

SECTIONS = ("int8", "bf16")
INT8_MODELS = ("resnet18", "resnet50", "mobilenetv2", "minilm")
INT8_MEAN_TARGET = 1.25
BF16_MEAN_TARGET = 1.0
OWN_FLOATS = "Keener in fp32"


@dataclass(frozen=True)
class Contest:
    title: str
    model: str
    file: Path
    precision: str
    peers: tuple[str, ...]
    counts: bool = True  # towards the geometric mean


def _error(outputs: list[Array], exact: list[Array]) -> str:
    return f"{np.linalg.norm(outputs[0] - exact[0]) / np.linalg.norm(exact[0]):.2%}"


def _compare(
    contest: Contest, threads: int, rounds: int, tuner: Tuner | None
) -> tuple[dict[str, str], float]:
    """Returns a row of the table, and the speed-up over the faster peer: tuned, given a tuner."""
    subjects = (UNTUNED, TUNED) if tuner else (UNTUNED,)
    names = (*subjects, *contest.peers)
    entrants = {name: (name, contest.file, contest.precision) for name in names}
    entrants[OWN_FLOATS] = (UNTUNED, model_path(contest.model, Variant.STATIC), "f32")
    case = Case(contest.model, Variant.STATIC, threads)
    banks = {TUNED: tuner.tuned_bank(case, contest.file)} if tuner else {}
    with ExitStack() as stack:
        turns, outputs = {}, {}
        for label, (name, file, precision) in entrants.items():
            engine = stack.enter_context(RemoteEngine(name, banks.get(name)))
            engine.load(file, threads, precision)
            outputs[label] = engine.feed(feeds_of(contest.model))
            turns[label] = partial(engine.time, TURN_SECONDS, LEAST_RUNS_PER_TURN)
        seconds = interleave(turns, rounds)
    row = {"Model": contest.title}
    for name in names:
        row[f"{name}, ms"] = f"{statistics.median(seconds[name]) * 1e3:.2f}"
    for name in subjects:
        speed_up = min(median_ratio(seconds[peer], seconds[name]) for peer in contest.peers)
        row["Tuned speed-up" if name == TUNED else "Speed-up"] = f"{speed_up:.2f}x"
    row["Over own fp32"] = f"{median_ratio(seconds[OWN_FLOATS], seconds[UNTUNED]):.2f}x"
    for name in (UNTUNED, *contest.peers):
        row[f"{name}, error"] = _error(outputs[name], outputs[OWN_FLOATS])
    return row, speed_up


def _print_sections(
    name: str,
    contests: list[Contest],
    target: float,
    arguments: argparse.Namespace,
    tuner: Tuner | None = None,
) -> None:
    for threads in arguments.threads if contests else []:
        results = [_compare(contest, threads, arguments.rounds, tuner) for contest in contests]
        mean = statistics.geometric_mean(
            ratio for (_, ratio), contest in zip(results, contests, strict=True) if contest.counts
        )
        note = f"Geometric mean: {mean:.2f}x; >= {target:.2f}x {markdown.verdict(mean >= target)}."
        rows = [row for row, _ in results]
        print(markdown.section(f"{name}, threads: {threads}", note, rows), flush=True)


def _int8_contests(models: list[str]) -> list[Contest]:
    peers = (OPENVINO, REFERENCE)
    contests = [
        Contest(TITLES[m], m, int8_model(m), "f32", peers) for m in models if m in INT8_MODELS
    ]
    if "minilm" in models:
        file = int8_model("minilm", is_dynamic=True)
        contests.append(Contest("MiniLM-L6, dynamic", "minilm", file, "f32", peers, counts=False))
    return contests


def _bf16_contests(models: list[str]) -> list[Contest]:
    if "avx512_bf16" not in Path("/proc/cpuinfo").read_text(encoding="utf-8"):
        print("This CPU has no bf16 arithmetic, so that is not timed.")
        return []
    return [
        Contest(TITLES[m], m, model_path(m, Variant.STATIC), "bf16", (OPENVINO,)) for m in models
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=TITLES, default=list(TITLES))
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=SECTIONS)
    add_tuning_flags(parser)
    arguments = parser.parse_args()
    if "int8" in arguments.sections:
        with tuner_for(arguments) as tuner:
            contests = _int8_contests(arguments.models)
            _print_sections("int8", contests, INT8_MEAN_TARGET, arguments, tuner)
    if "bf16" in arguments.sections:
        _print_sections("bf16", _bf16_contests(arguments.models), BF16_MEAN_TARGET, arguments)


if __name__ == "__main__":
    main()
