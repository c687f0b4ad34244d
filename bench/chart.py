"""The README's chart: each model's speed-up over the faster peer."""

import statistics
from collections.abc import Mapping
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from bench.catalog import TITLES
from bench.measure import Speed
from bench.remote import Case
from bench.report import speed_ups

COLOURS = ("#1f5fa8", "#8fb8e0")


def draw(results: Mapping[Case, Speed], path: Path) -> None:
    """Shows tuned Keener, if that was timed."""
    ratios = {
        (case.model, case.threads): list(speed_ups(speed).values())[-1]
        for case, speed in results.items()
    }
    counts = sorted({threads for _, threads in ratios})
    models = [model for model in TITLES if all((model, threads) in ratios for threads in counts)]
    models.sort(key=lambda model: -ratios[model, counts[0]])
    places = np.arange(len(models) + 1)
    height = 0.8 / len(counts)

    figure = Figure(figsize=(7.5, 5), layout="constrained")
    axes = figure.subplots()
    for index, threads in enumerate(counts):
        values = [ratios[model, threads] for model in models]
        bars = axes.barh(
            places + (index - (len(counts) - 1) / 2) * height,
            [*values, statistics.geometric_mean(values)],
            height,
            color=COLOURS[index % len(COLOURS)],
            label=f"{threads} thread{'s' if threads > 1 else ''}",
        )
        axes.bar_label(bars, fmt="%.2fx", padding=2, fontsize=8)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_yticks(places, [*(TITLES[model] for model in models), "Geometric mean"])
    axes.get_yticklabels()[-1].set_fontweight("bold")
    axes.invert_yaxis()
    axes.set_xlabel("Speed-up over the faster of ONNX Runtime and OpenVINO")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    # Text stays text, and the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "keener"}):
        figure.savefig(path, format="svg", metadata={"Date": None})
