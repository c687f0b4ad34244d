"""Tunes the benchmark's models with the `keener` command, as a user would."""

import json
import os
import shutil
import subprocess
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bench.catalog import inputs_path, model_path
from bench.remote import Case, EngineError


@dataclass(frozen=True)
class Tuning:
    seconds: float
    seconds_on_full_bank: float
    gain: float  # the time before over the time after, as the tuner printed them
    noise: float  # the tuner's own estimate, as a share of the time before


class Tuner:
    """Tunes a case once, from an empty bank. Later runs find the result in `folder`."""

    def __init__(self, folder: Path, budget: int) -> None:
        self._folder = folder
        self._budget = budget

    def tuned_bank(self, case: Case, file: Path | None = None) -> Path:
        """`file` is a form of the case's model that is none of its exports."""
        file = file or model_path(case.model, case.variant)
        self._tune(case, file)
        return self._bank(case, file)

    def tune(self, case: Case) -> Tuning:
        return self._tune(case, model_path(case.model, case.variant))

    def _tune(self, case: Case, file: Path) -> Tuning:
        bank = self._bank(case, file)
        summary = bank / "tuning.json"
        if not summary.exists():
            if bank.exists():  # from an interrupted run, which would give this one a start
                shutil.rmtree(bank)
            seconds, report = self._run(case, file)
            seconds_again, _ = self._run(case, file)
            gain = report["before_ms"] / report["after_ms"]
            tuning = Tuning(seconds, seconds_again, gain, report["noise"])
            summary.write_text(json.dumps(asdict(tuning)), encoding="utf-8")
        return Tuning(**json.loads(summary.read_text(encoding="utf-8")))

    def _bank(self, case: Case, file: Path) -> Path:
        cap = os.environ.get("KEENER_ISA", "best")
        return self._folder / f"{file.stem}-{cap}-threads{case.threads}-budget{self._budget}"

    def _run(self, case: Case, file: Path) -> tuple[float, Any]:
        """Returns the process's whole time, and its JSON."""
        command = [
            os.environ.get("KEENER_COMMAND", "keener"),
            "tune",
            str(file),
            f"--threads={case.threads}",
            f"--budget={self._budget}",
            f"--bank={self._bank(case, file)}",
            "--json",
        ]
        with np.load(inputs_path(case.model)) as arrays:
            for name, array in arrays.items():
                command.append(f"--shape={name}={'x'.join(map(str, array.shape))}")
        start = time.perf_counter()
        try:
            printed = subprocess.check_output(command, env={**os.environ, "REPEAT_TUNE": "False"})
        except (OSError, subprocess.CalledProcessError) as error:
            raise EngineError(f"tuning failed: {error}") from None
        return time.perf_counter() - start, json.loads(printed)
