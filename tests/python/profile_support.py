"""Running `keener profile`, and checking its trace against the Trace Event Format."""

import json
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

from command import BUILD, launch

PLANTED = BUILD / "bin/planted"
FIELDS = {
    "M": {"name", "args"},
    "X": {"name", "cat", "ts", "dur", "args"},
    "C": {"name", "ts", "args"},
    "s": {"name", "cat", "id", "ts"},
    "f": {"name", "cat", "id", "ts", "bp"},
}


def profiled(*arguments, status=0, folder="result", **options):
    """Returns the summary, with what the command printed under `printed`."""
    result = launch("profile", "-r", folder, *arguments, **options)
    assert result.returncode == status, result.stderr
    return json.loads(Path(folder, "profile.json").read_text()) | {"printed": result}


def verdicts_of(summary):
    return [verdict["name"] for verdict in summary["verdicts"]]


def task_of(summary, name):
    (task,) = [task for task in summary["tasks"] if task["name"] == name]
    return task


def trace_events(folder="result"):
    """By phase. Perfetto drops slices that overlap without nesting, and arrows with a loose end."""
    phases, tracks = defaultdict(list), defaultdict(list)
    text = Path(folder, "trace.json").read_text()
    for event in json.loads(text, parse_float=Decimal)["traceEvents"]:
        assert set(event) == FIELDS[event["ph"]] | {"ph", "pid", "tid"}, event
        assert event.get("ts", 0) >= 0 and event.get("dur", 0) >= 0
        phases[event["ph"]].append(event)
        if event["ph"] == "X":
            tracks[event["pid"], event["tid"]].append(event)
    named = {(event["pid"], event["tid"]) for event in phases["M"]}
    for (pid, tid), slices in tracks.items():
        assert {(pid, 0), (pid, tid)} <= named
        ends = []
        for event in sorted(slices, key=lambda event: (event["ts"], -event["dur"])):
            ends = [end for end in ends if end > event["ts"]] + [event["ts"] + event["dur"]]
            assert ends == sorted(ends, reverse=True), event
    starts = {(event["pid"], event["tid"], event["ts"]): event for event in phases["X"]}
    for start, finish in zip(phases["s"], phases["f"], strict=True):
        assert start["id"] == finish["id"] and start["ts"] <= finish["ts"]
        for end in (start, finish):
            end["slice"] = starts[end["pid"], end["tid"], end["ts"]]
    return phases


def slices_of(phases, category):
    return [event for event in phases["X"] if event["cat"] == category]
