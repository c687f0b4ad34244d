"""Turns measurements into Markdown sections, and holds them against the targets.

The first engine in a measurement is its subject, and so is tuned Keener; the others are peers.
"""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from bench.accuracy import ERROR_LIMIT
from bench.catalog import TITLES
from bench.engines import NCNN, REFERENCE, TUNED, UNTUNED
from bench.facts import Facts
from bench.markdown import section, verdict
from bench.measure import LARGE_BATCH, Agreement, Batching, Speed, Start, median_ratio
from bench.remote import Case


@dataclass(frozen=True)
class Target:
    """The least speed-ups over the faster peer."""

    mean: float
    by_model: Mapping[str, float] = field(default_factory=dict)


TARGETS = {
    UNTUNED: Target(1.2, {"resnet18": 1.5, "resnet50": 1.15}),
    TUNED: Target(
        1.35, {"resnet18": 1.7, "resnet50": 1.15, "mobilenetv2": 1.3, "efficientnet_b0": 1.3}
    ),
}
AVX2_TARGETS = {TUNED: Target(1.15)}
LEAST_SPEED_UP = 1.0
FIRST_ANSWER_LIMIT = 1.0
MEMORY_LIMIT = 1.25
BATCHING_LIMIT = 1.0

MEBIBYTE = 2**20


def models_section(facts: Mapping[str, Facts]) -> str:
    rows = [
        {"Model": TITLES[model], "GFLOP": f"{fact.gflop:.2f}", "Weights": fact.weights}
        for model, fact in facts.items()
    ]
    return section("Models", "GFLOP counts matrix products and direct convolutions.", rows)


def wrong_subjects(agreements: Mapping[str, Agreement]) -> list[str]:
    return [
        engine
        for engine in _subjects(agreements)
        if not (agreements[engine].error <= ERROR_LIMIT and agreements[engine].repeatable)
    ]


def outputs_section(results: Mapping[Case, Mapping[str, Agreement]]) -> str:
    rows = []
    for case, agreements in results.items():
        row = case_cells(case)
        for engine, agreement in agreements.items():
            if engine != REFERENCE:
                row[f"{engine}, error"] = f"{agreement.error:.1e}"
        repeatable = all(agreements[engine].repeatable for engine in _subjects(agreements))
        row["Same bits"] = "yes" if repeatable else "NO"
        row["Target"] = verdict(not wrong_subjects(agreements))
        rows.append(row)
    method = (
        f"The largest difference from {REFERENCE}, relative to its largest output value.\n"
        f"Target: at most {ERROR_LIMIT:.0e}, and the same bits on every run."
    )
    return section("Outputs", method, rows)


def speed_section(
    results: Mapping[Case, Speed], facts: Mapping[str, Facts], targets: Mapping[str, Target]
) -> str:
    """The cases all have the same number of threads."""
    rows = []
    ratios: dict[str, list[float]] = defaultdict(list)
    for case, speed in results.items():
        row = {"Model": TITLES[case.model]}
        row |= {f"{engine}, ms": _median_ms(times) for engine, times in speed.seconds.items()}
        for subject, speed_up in speed_ups(speed).items():
            ratios[subject].append(speed_up)
            target = targets.get(subject)
            least = target.by_model.get(case.model, LEAST_SPEED_UP) if target else None
            row |= _speed_up_cells(subject, speed_up, least)
        rows.append(row | _ncnn_cells(speed) | _peak_cells(speed, facts[case.model].gflop))
    if ratios and len(results) == len(TITLES):  # the target is for the whole set
        row = {"Model": "Geometric mean"}
        for subject, own in ratios.items():
            least = targets[subject].mean if subject in targets else None
            row |= _speed_up_cells(subject, statistics.geometric_mean(own), least)
        rows.append(row)

    threads = next(iter(results)).threads
    method = "Speed-up is the median, over interleaved rounds, of the ratio to the faster peer."
    if any(speed.peak_gflops for speed in results.values()):
        method += (
            "\nThe multiply peak is measured in the same rounds; Winograd can pass 100% of it."
        )
    return section(f"Speed on {threads} thread{'s' if threads > 1 else ''}", method, rows)


def first_answer_section(results: Mapping[Case, Mapping[str, Start]]) -> str:
    rows = []
    for case, starts in results.items():
        times = {engine: 1e3 * start.first_answer_seconds for engine, start in starts.items()}
        cells = {f"{engine}, ms": f"{time:.1f}" for engine, time in times.items()}
        rows.append(case_cells(case) | cells | _reference_cells(times, FIRST_ANSWER_LIMIT))
    method = "From opening the file, in fresh processes that have done their imports; medians."
    return section("Time to the first answer", method, rows)


def memory_section(results: Mapping[Case, Mapping[str, Start]]) -> str:
    rows = []
    for case, starts in results.items():
        peaks = {engine: start.peak_bytes / MEBIBYTE for engine, start in starts.items()}
        cells = {
            f"{engine}, MiB": f"{peaks[engine]:.0f} ({start.import_bytes / MEBIBYTE:.0f})"
            for engine, start in starts.items()
        }
        rows.append(case_cells(case) | cells | _reference_cells(peaks, MEMORY_LIMIT))
    method = "The whole process's VmHWM after two runs and, in brackets, before it opens the file."
    return section("Peak memory", method, rows)


def batching_section(results: Mapping[Case, Batching], engine: str) -> str:
    rows = [
        case_cells(case)
        | {"Batch 1, ms": _median_ms(times.single)}
        | {f"Batch {LARGE_BATCH}, ms": _median_ms(times.batched)}
        | _limit_cells("Ratio", median_ratio(times.batched, times.single), BATCHING_LIMIT)
        for case, times in results.items()
    ]
    method = f"Time per image for {engine}, in interleaved rounds, on a file with an open batch."
    return section(f"Batch {LARGE_BATCH}", method, rows)


def case_cells(case: Case) -> dict[str, str]:
    return {"Model": TITLES[case.model], "Threads": str(case.threads)}


def _subjects(engines: Iterable[str]) -> list[str]:
    return [engine for place, engine in enumerate(engines) if place == 0 or engine == TUNED]


def _peers_seconds(speed: Speed) -> list[list[float]]:
    others = [*_subjects(speed.seconds), NCNN]
    return [seconds for engine, seconds in speed.seconds.items() if engine not in others]


def speed_ups(speed: Speed) -> dict[str, float]:
    """Each subject's, over the faster peer."""
    peers = _peers_seconds(speed)
    return {
        subject: min(median_ratio(peer, speed.seconds[subject]) for peer in peers)
        for subject in _subjects(speed.seconds)
        if peers
    }


def _speed_up_cells(subject: str, speed_up: float, target: float | None) -> dict[str, str]:
    headings = ["Tuned speed-up", "Tuned target"] if subject == TUNED else ["Speed-up", "Target"]
    cells = {headings[0]: f"{speed_up:.2f}x"}
    if target is not None:
        cells[headings[1]] = f">= {target:.2f}x {verdict(speed_up >= target)}"
    return cells


def _ncnn_cells(speed: Speed) -> dict[str, str]:
    if NCNN not in speed.seconds:
        return {}
    ratio = median_ratio(speed.seconds[NCNN], speed.seconds[_subjects(speed.seconds)[-1]])
    return {f"Over {NCNN}": f"{ratio:.2f}x {verdict(ratio >= LEAST_SPEED_UP)}"}


def _peak_cells(speed: Speed, gflop: float) -> dict[str, str]:
    if speed.peak_gflops is None:
        return {}
    subject = statistics.median(next(iter(speed.seconds.values())))
    peers = [statistics.median(seconds) for seconds in _peers_seconds(speed)]
    cells = {"Share of peak": f"{gflop / subject / speed.peak_gflops:.0%}"}
    if peers:
        cells["Peer's share"] = f"{gflop / min(peers) / speed.peak_gflops:.0%}"
    cells["Peak, GFLOP/s"] = f"{speed.peak_gflops:.0f}"
    if speed.peak_scaling is not None:
        cells["Peak scaling"] = f"{speed.peak_scaling:.2f}x"
    return cells


def _reference_cells(figures: Mapping[str, float], limit: float) -> dict[str, str]:
    subject = next(iter(figures))
    if subject == REFERENCE or REFERENCE not in figures:
        return {}
    return _limit_cells(f"Ratio to {REFERENCE}", figures[subject] / figures[REFERENCE], limit)


def _limit_cells(heading: str, ratio: float, limit: float) -> dict[str, str]:
    return {heading: f"{ratio:.2f}x", "Target": f"<= {limit:.2f}x {verdict(ratio <= limit)}"}


def _median_ms(seconds: list[float]) -> str:
    return f"{1e3 * statistics.median(seconds):.2f}"
