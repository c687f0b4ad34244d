"""A bank may ask for paired products, but gets them only where the weights keep them accurate."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
from command import json_of
from onnx import helper
from small_models import model_of, port, saved
from tune_support import bank_file, weights

import keener

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

ROWS, DEPTH, COLUMNS = 16, 96, 48


def plain_and_paired(matrix, rows, monkeypatch):
    monkeypatch.setenv("KEENER_ISA", "portable")
    ports = [port("x", shape=[ROWS, DEPTH])], [port("y", shape=[ROWS, COLUMNS])]
    product = helper.make_node("MatMul", ["x", "w"], ["y"])
    model = saved(model_of([product], *ports, w=np.float32(matrix)))

    def run():
        return keener.InferenceSession(model, threads=1).run(None, {"x": np.float32(rows)})[0]

    plain = run()
    keener.tune(model, budget=0.2, threads=1)
    schedule = "paired tile_rows=4 tile_columns=8 block_rows=16 block_columns=48 block_depth=96"
    with closing(sqlite3.connect(bank_file())) as bank, bank:
        bank.execute("UPDATE records SET schedule = ?", [schedule])
    (step,) = json_of("inspect", model, "--threads", 1)["steps"]
    assert step["schedule"].startswith("paired")
    return plain, run()


def test_a_trained_layer_is_paired(monkeypatch):
    plain, paired = plain_and_paired(weights(DEPTH, COLUMNS), weights(ROWS, DEPTH), monkeypatch)
    assert 0 < np.abs(paired - plain).max() < 2e-6 * np.abs(plain).max()


DISTANCES = np.abs(np.arange(DEPTH)[:, None] - 2 * np.arange(COLUMNS))
MATRICES = {
    "filter bank": np.maximum(1 - DISTANCES / 3, 0),
    "bells without zeros": np.exp(-(DISTANCES**2) / 200),
    "selection": DISTANCES == 0,
    "whole numbers": DISTANCES % 5 + 1,
}


@pytest.mark.parametrize("kind", MATRICES)
def test_a_made_matrix_keeps_its_digits(kind, monkeypatch):
    spectra = np.abs(weights(ROWS, DEPTH)) * np.logspace(6, -6, DEPTH)
    np.testing.assert_array_equal(*plain_and_paired(MATRICES[kind], spectra, monkeypatch))
