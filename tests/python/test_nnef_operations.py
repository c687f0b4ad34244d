"""Each standard operation: as it is read, as ONNX under ONNX Runtime, and as NNEF again."""

import re

import nnef
import onnx
import pytest
from nnef_cases import CASES
from nnef_support import run_khronos, run_model, write_model
from onnx_models import assert_close, run_onnxruntime

import keener

pytestmark = pytest.mark.filterwarnings("ignore:NNEF has")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.call)
def test_an_operation(case, tmp_path):
    folder = write_model(tmp_path / "model", case.body, case.inputs, case.outputs)
    feeds = {name: array.copy() for name, array in case.inputs.items()}
    expected = case.expected or run_khronos(folder, *feeds.values())
    assert_close(run_model(folder, **feeds), expected)

    keener.convert(folder, tmp_path / "model.onnx")
    model = onnx.load(tmp_path / "model.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert_close(run_onnxruntime(model, **feeds), expected, "as ONNX")


def test_every_operation_has_a_case():
    # test_nnef_models.py has the last two. Khronos lists two more than the standard.
    called = {name for case in CASES for name in re.findall(r"\w+", case.call)}
    called |= {"external", "variable", "update"}
    assert nnef.StandardOperations - called == {"avg_unpool", "max_unpool"}
    assert len(nnef.StandardOperations & called - {"softabs"}) == 118
