"""Writing small NNEF models, and running them here and on Khronos's interpreter."""

import re
from pathlib import Path

import nnef
import numpy as np

import keener

EXTENSIONS = "extension KHR_enable_fragment_definitions, KHR_enable_operator_expressions;"


def type_of(array):
    return {"f": "scalar", "b": "logical"}.get(array.dtype.kind, "integer")


def write_tensor(path, array, quantized=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        nnef.write_tensor(file, np.asarray(array), quantized)


def graph_text(body, inputs, outputs="y", fragments=""):
    externals = "".join(
        f"    {name} = external<{type_of(array)}>(shape = {list(array.shape)});\n"
        for name, array in inputs.items()
    )
    return (
        f"version 1.0;\n{EXTENSIONS}\n{fragments}\n"
        f"graph test( {', '.join(inputs)} ) -> ( {outputs} )\n{{\n{externals}    {body}\n}}\n"
    )


def write_model(folder, body, inputs, outputs="y", fragments="", quant=None, **variables):
    """Each of `variables` is declared under its own name. Integers there are quantised codes."""
    folder.mkdir(parents=True, exist_ok=True)
    declarations = ""
    for name, array in variables.items():
        write_tensor(folder / f"{name}.dat", array, quantized=array.dtype.kind in "iu")
        declarations += f"{name} = variable(shape = {list(array.shape)}, label = '{name}');\n    "
    (folder / "graph.nnef").write_text(graph_text(declarations + body, inputs, outputs, fragments))
    if quant:
        (folder / "graph.quant").write_text(quant)
    return folder


def run_model(path, **feeds):
    return keener.InferenceSession(path).run(None, feeds)


# Those that the interpreter runs only by their definitions.
LOWERED = """separable_conv separable_deconv rms_pool local_response_normalization
    local_mean_normalization local_variance_normalization local_contrast_normalization
    l1_normalization l2_normalization batch_normalization area_downsample nearest_downsample
    nearest_upsample linear_quantize min_max_linear_quantize zero_point_linear_quantize
    logarithmic_quantize prelu clamp add_n copy_n moments softabs""".split()


def lowered_in(folder):
    """Khronos's parser writes out only the fragments that it is told to."""
    return LOWERED + re.findall(r"^fragment (\w+)", Path(folder, "graph.nnef").read_text(), re.M)


def run_khronos(folder, *inputs):
    """Its integers have 32 bits."""
    given = [x.astype(np.int32) if x.dtype.kind in "iu" else x for x in inputs]
    with nnef.Session(str(folder), lowered=lowered_in(folder)) as session:
        results = [np.array(result) for result in session(*given)]
    return [x.astype(np.int64) if x.dtype.kind == "i" else x for x in results]


def assert_khronos_accepts(folder):
    graph = nnef.load_graph(str(folder), lowered=lowered_in(folder))
    nnef.infer_shapes(graph)
    assert {operation.name for operation in graph.operations} <= nnef.StandardOperations
