"""What a release offered, and what users stored with it, goes on working."""

import enum
import inspect
import json
import re
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from command import PROJECT, json_of, offered
from onnx.reference import ReferenceEvaluator
from small_models import random_array, saved
from tune_support import tuned, two_products

import keener

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

RELEASED = PROJECT / "tests/released"
RELEASES = sorted(folder for folder in RELEASED.iterdir() if folder.is_dir())


def command_lines(*command):
    """Each command, with its flags."""
    flags = set(offered(*command, "-")) - {"-h", "--help", "--json"}
    yield " ".join(["keener", *command]), flags
    for name in offered(*command, ""):
        yield from command_lines(*command, name)


def parameters_of(function):
    return set(inspect.signature(function).parameters) - {"self"}


def python_names():
    """Each name, with its parameters, fields or members."""
    for name in keener.__all__:
        thing = getattr(keener, name)
        if inspect.isfunction(thing):
            yield f"keener.{name}", parameters_of(thing)
            continue
        is_opaque = issubclass(thing, Exception | enum.Enum)
        members = set(getattr(thing, "__members__", ())) if is_opaque else parameters_of(thing)
        yield f"keener.{name}", members
        for method, function in vars(thing).items():
            if inspect.isfunction(function) and not method.startswith("_"):
                yield f"keener.{name}.{method}", parameters_of(function)


def test_the_surface_is_the_one_that_is_listed():
    """Lines and words may be added to the list, but none may leave it."""
    text = re.sub(r"\n +", " ", (RELEASED / "surface.txt").read_text())
    entries = (line.partition(":") for line in text.splitlines() if not line.startswith("#"))
    listed = {name: set(words.split()) for name, _, words in entries}
    assert dict([*command_lines(), *python_names()]) == listed


def test_the_manual_names_every_flag():
    manual = "".join(page.read_text() for page in (PROJECT / "docs").glob("*.md"))
    named = set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", manual))
    assert {flag for _, flags in command_lines() for flag in flags} - named == set()


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def stored(request, monkeypatch):
    """Copies of a bank, of a model that was tuned into it, and of its export. Gives the records."""
    monkeypatch.setenv("KEENER_ISA", "portable")
    shutil.copytree(request.param, ".", dirs_exist_ok=True)
    with open("export.json") as export:
        return json.load(export)["records"]


@pytest.mark.parametrize("source", ["bank.sqlite", "tuned.onnx", "export.json"])
def test_every_stored_record_comes_out_whole(stored, source):
    assert json_of("bank", "merge", source)["added"] == len(stored) > 0
    assert json_of("bank", "export")["records"] == stored


def test_a_stored_bank_takes_more_and_loses_nothing(stored):
    tuned(saved(two_products(shape=(1, 4, 8))), "--bank", ".", "--threads", 1)
    records = json_of("bank", "export", "--bank", ".")["records"]
    assert len(records) > len(stored)
    assert [record for record in stored if record not in records] == []


def test_stored_schedules_are_still_used(stored):
    """They were tuned on another machine, whose fingerprint gives way to this one's."""
    with closing(sqlite3.connect("bank.sqlite")) as bank, bank:
        fingerprint = json_of("devices")["devices"][0]["fingerprint"]
        bank.execute("UPDATE records SET fingerprint = ?", [fingerprint])
    report = json_of("inspect", "tuned.onnx", "--bank", ".", "--threads", 1)
    assert {step["schedule_from"] for step in report["steps"] if "Conv" in step["op"]} == {"bank"}
    assert [one for one in report["passed_over"] if one["source"] == "bank"] == []

    feeds = {"x": random_array((1, 8, 48, 48))}
    (found,) = keener.InferenceSession("tuned.onnx", bank=".", threads=1).run(None, feeds)
    (expected,) = ReferenceEvaluator("tuned.onnx").run(None, feeds)
    np.testing.assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())
