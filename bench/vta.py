"""int8 ResNet-18 on the model of the VTA-NIC: its cycles, and the poster's load experiment."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import pyplot

from bench import markdown
from bench.catalog import MODELS_FOLDER
from bench.quantized import int8_model
from bench.serving.rig import KEENER, Answers, running

CLIENTS = (1, 2, 4, 8, 16, 32, 64)
CORES = (1, 2, 4, 8)
CARD, CPU = "8 VTA cores, modelled", "keener serve on 1 CPU core"


def _keener(*arguments: object) -> Any:
    command = [str(KEENER), *map(str, arguments), "--device", "vta", "--json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def _on_card(model: Path, cores: int, clients: int, units: str = "serial") -> Answers:
    command = [
        str(KEENER.with_name("keener_card_load")),
        str(model),
        units,
        str(cores),
        str(clients),
    ]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    sent, answered = np.loadtxt(printed.splitlines()).T
    return Answers(sent, answered - sent, np.full_like(sent, 200), np.zeros_like(sent))


def _per_second(answers: Answers, clients: int) -> float:
    """By Little's law, since each client always has one request in flight."""
    return float(1e3 * clients / answers.latency.mean())


def _cycles(model: Path, budget: float) -> None:
    def row(name: str) -> dict[str, str]:
        report = _keener("bench", model, "--threads", 1)
        return {
            "Schedules": name,
            "Cycles": f"{report['modelled_cycles']:,}",
            "Modelled ms": f"{report['modelled_ms']:.2f}",
            "Host ms": f"{report['median_ms']:.0f}",
        }

    rows = [row("Best guesses")]
    seconds = _keener("tune", model, "--budget", budget)["seconds"]
    rows.append(row(f"Tuned for {seconds:.0f} s"))
    print(markdown.section("One inference", "On one core.", rows))


def _throughput(model: Path) -> None:
    rows = []
    for cores in CORES:
        rows.append({"Cores": str(cores)})
        for units in ("serial", "parallel"):
            rate = _per_second(_on_card(model, cores, cores, units), clients=cores)
            rows[-1][f"Requests/s, {units}"] = f"{rate:.1f}"
    print(markdown.section("Throughput", "Modelled, with a client for each core.", rows))


def _load(model: Path, seconds: float, plot: Path) -> None:
    with running(model) as server:
        on_cpu = [server.closed_loop(clients, seconds) for clients in CLIENTS]
    sides = {CARD: [_on_card(model, max(CORES), clients) for clients in CLIENTS], CPU: on_cpu}
    rows = [{"Clients": str(clients)} for clients in CLIENTS]
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "keener"})
    figure, panels = pyplot.subplots(ncols=2, figsize=(7.2, 3), sharey=True, layout="constrained")
    for panel, (side, results) in zip(panels, sides.items(), strict=True):
        for percent, style in ((50, "o-"), (99, "x--")):
            times = [answers.percentile(percent) for answers in results]
            panel.semilogy(list(map(str, CLIENTS)), times, style, label=f"P{percent}")
            for row, time in zip(rows, times, strict=True):
                row[f"{side}: P{percent}, ms"] = f"{time:.1f}"
        panel.set(title=side, xlabel="closed-loop clients", ylabel="ms")
        panel.legend(loc="upper left")
    figure.savefig(plot, metadata={"Date": None})
    print(markdown.section("Closed loop", "The card's times leave the network out.", rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=float, default=60, help="seconds of tuning")
    parser.add_argument("--seconds", type=float, default=8, help="for each row on the CPU")
    parser.add_argument("--plot", type=Path, default=MODELS_FOLDER.parent / "vta.svg")
    arguments = parser.parse_args()
    model = int8_model("resnet18")
    with tempfile.TemporaryDirectory() as bank:
        os.environ["TUNE_BANK_PATH"] = bank
        _cycles(model, arguments.budget)
        _throughput(model)
        _load(model, arguments.seconds, arguments.plot)


if __name__ == "__main__":
    main()
