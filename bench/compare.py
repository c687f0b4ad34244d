"""Compares Keener, untuned and tuned, with its peers, and prints Markdown tables.

The exit status is 1 if an engine fails or Keener's outputs are wrong; such a model is not timed.
A missed target is marked in its table and leaves the exit status alone.
"""

import argparse
import os
import re
import sys
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from bench import chart, measure, report, tuning_report
from bench.catalog import (
    BATCHES,
    TITLES,
    TRANSFORMERS,
    Variant,
    inputs_path,
    model_path,
    ncnn_paths,
)
from bench.engines import ENGINES, NCNN, OPENVINO, TUNED, UNTUNED
from bench.facts import read_facts
from bench.flags import add_tuning_flags, positive_number, tuner_for
from bench.remote import Case, EngineError, RemoteEngine
from bench.tuning import Tuner

Result = TypeVar("Result")


class Comparison:
    """Prints sections one by one. A case that fails in one is left out of the later ones."""

    def __init__(self, arguments: argparse.Namespace, tuner: Tuner) -> None:
        self._arguments = arguments
        self._tuner = tuner
        self._engines = [name for name in ENGINES if name in arguments.engines]
        self._untuned_engines = [name for name in self._engines if name not in (TUNED, NCNN)]
        self._facts = {
            model: read_facts(model_path(model, Variant.STATIC)) for model in arguments.models
        }
        variant, self._open_variant = _variants(arguments)
        self._cases = [
            Case(model, variant, threads)
            for threads in arguments.threads
            for model in arguments.models
        ]
        self._speeds: dict[Case, measure.Speed] = {}
        self.failures: dict[Case, str] = {}

    def introduction(self) -> None:
        versions = []
        for name in (name for name in self._engines if name != TUNED):
            with RemoteEngine(name) as engine:
                versions.append(f"{name} {engine.version()}".strip())
        cpu_info = Path("/proc/cpuinfo").read_text(encoding="utf-8")
        machine = re.findall(r"model name\s*: (.*)", cpu_info)[:1]
        setting = [*machine, "fp32", *(["held to AVX2"] if self._arguments.avx2 else [])]
        print(f"# {', '.join(versions)}\n\n{', '.join(setting)}.")
        print(f"Outputs, speed and tuning use the {self._arguments.variant} export;", end=" ")
        print(f"first answer, memory and batch the {self._open_variant.value} export.")
        print(report.models_section(self._facts))

    def outputs(self) -> None:
        results = self._each_case(lambda case: measure.check_outputs(case, self._lineup(case)))
        for case, agreements in results.items():
            if wrong := report.wrong_subjects(agreements):
                self.failures[case] = f"wrong outputs from {' and '.join(wrong)}"
        if results:
            print(report.outputs_section(results))

    def speed(self) -> None:
        rounds, peak = self._arguments.rounds, self._arguments.peak
        results = self._speeds = self._each_case(
            lambda case: measure.measure_speed(case, self._lineup(case), rounds, peak)
        )
        for threads in dict.fromkeys(case.threads for case in results):
            chosen = {case: speed for case, speed in results.items() if case.threads == threads}
            targets = report.AVX2_TARGETS if self._arguments.avx2 else report.TARGETS
            print(report.speed_section(chosen, self._facts, targets))
        if self._arguments.plot:
            chart.draw(results, self._arguments.plot)

    def tuning(self) -> None:
        if TUNED in self._engines and (results := self._each_case(self._tuner.tune)):
            print(tuning_report.tuning_section(results, self._speeds))

    def start(self) -> None:
        # ONNX Runtime starts sooner, and in less memory, on the default export's external weights.
        rounds, variant = self._arguments.start_rounds, self._open_variant
        if results := self._each_case(
            lambda case: measure.measure_start(
                replace(case, variant=variant), self._untuned_engines, rounds
            ),
            leaving_out=BATCHES,
        ):
            print(report.first_answer_section(results))
            print(report.memory_section(results))

    def batch(self) -> None:
        subject, rounds = self._untuned_engines[0], self._arguments.batch_rounds
        variant = self._open_variant
        if results := self._each_case(
            lambda case: measure.measure_batching(replace(case, variant=variant), subject, rounds),
            leaving_out=BATCHES,
        ):
            print(report.batching_section(results, subject))

    def _lineup(self, case: Case) -> measure.Lineup:
        suits_ncnn = case.variant is Variant.STATIC and case.model not in TRANSFORMERS
        return {
            name: self._tuner.tuned_bank(case) if name == TUNED else None
            for name in self._engines
            if name != NCNN or suits_ncnn
        }

    def _each_case(
        self, measurement: Callable[[Case], Result], leaving_out: Collection[str] = ()
    ) -> dict[Case, Result]:
        sys.stdout.flush()  # shows the sections so far, even through a pipe
        results = {}
        for case in self._cases:
            if case not in self.failures and case.model not in leaving_out:
                try:
                    results[case] = measurement(case)
                except EngineError as error:
                    self.failures[case] = str(error)
        return results


SECTIONS = {
    "outputs": Comparison.outputs,
    "speed": Comparison.speed,
    "tuning": Comparison.tuning,
    "start": Comparison.start,
    "batch": Comparison.batch,
}


def _variants(arguments: argparse.Namespace) -> tuple[Variant, Variant]:
    """The export for outputs, speed and tuning, and the one for start and batch."""
    variant = Variant(arguments.variant)
    return variant, Variant.DYNAMO if variant is Variant.STATIC else variant


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m bench.compare",
        description=__doc__,
        epilog="example: %(prog)s --models resnet18 --threads 1 --budget 5",
    )
    add = parser.add_argument
    add("--models", nargs="+", choices=TITLES, default=list(TITLES))
    add("--threads", nargs="+", type=positive_number, default=[1, 2], help="default: 1 2")
    add(
        "--engines",
        nargs="+",
        choices=ENGINES,
        default=list(ENGINES),
        help=f"without {TUNED}, nothing is tuned; without {UNTUNED}, openvino is the subject",
    )
    add(
        "--sections",
        nargs="+",
        choices=SECTIONS,
        default=list(SECTIONS),
        help="start is the time to the first answer, and peak memory",
    )
    for flag, rounds in {"--rounds": 7, "--start-rounds": 3, "--batch-rounds": 5}.items():
        add(flag, type=positive_number, default=rounds, metavar="N", help=f"default: {rounds}")
    add(
        "--variant",
        choices=[variant.value for variant in Variant],
        default=Variant.STATIC.value,
        help="the export that all engines run; default: static, with dynamo for start and batch",
    )
    add_tuning_flags(parser)
    add(
        "--avx2",
        type=Path,
        metavar="LIBRARY",
        help="time Keener and OpenVINO alone, held to AVX2 by libkeener_hide_avx512.so",
    )
    add("--plot", type=Path, metavar="FILE", help="draw the speed-ups, as SVG")
    add("--peak", type=Path, metavar="PATH", help="`PATH THREADS` prints the peak in GFLOP/s")
    arguments = parser.parse_args()

    if TUNED in arguments.engines and UNTUNED not in arguments.engines:
        parser.error(f"--engines: {TUNED} is compared with {UNTUNED}, so name that too")
    if arguments.peak and not arguments.peak.is_file():
        parser.error(f"--peak: {arguments.peak} is not a file")
    if arguments.avx2:
        os.environ.update(KEENER_ISA="avx2", ONEDNN_MAX_CPU_ISA="AVX2")
        os.environ["LD_PRELOAD"] = str(arguments.avx2.resolve(strict=True))
        held = (UNTUNED, TUNED, OPENVINO)
        arguments.engines = [name for name in arguments.engines if name in held]
    variant, open_variant = _variants(arguments)
    needs_open_variant = not {"start", "batch"}.isdisjoint(arguments.sections)
    variants = [Variant.STATIC, variant, *([open_variant] if needs_open_variant else [])]
    for model in arguments.models:
        paths = [inputs_path(model), *(model_path(model, variant) for variant in variants)]
        if NCNN in arguments.engines and model not in TRANSFORMERS:
            paths += ncnn_paths(model_path(model, Variant.STATIC))
        for path in paths:
            if not path.exists():
                sys.exit(f"{path} is missing; `python -m bench.export --ncnn` builds it")
    return arguments


def _compare(arguments: argparse.Namespace, tuner: Tuner) -> None:
    comparison = Comparison(arguments, tuner)
    try:
        comparison.introduction()
    except EngineError as error:
        sys.exit(f"{error}; install it, put it on PYTHONPATH, or leave it out of --engines")
    for name, section in SECTIONS.items():
        if name in arguments.sections:
            section(comparison)
    if comparison.failures:
        print("\n## Failures\n")
        for case, cause in comparison.failures.items():
            print(f"- {TITLES[case.model]}, threads={case.threads}: {cause}")
        sys.exit(1)


def main() -> None:
    arguments = _parse_arguments()
    with tuner_for(arguments) as tuner:
        _compare(arguments, tuner)


if __name__ == "__main__":
    main()
