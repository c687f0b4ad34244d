"""The benchmark's networks on OpenCL give the CPU's outputs, with no step left to it."""

import pytest
from command import json_of

import keener
from bench import networks
from bench.accuracy import ERROR_LIMIT, relative_error
from bench.catalog import Variant, model_path
from bench.recipe import export_missing


@pytest.mark.parametrize("name", networks.RECIPES)
def test_benchmark_model(name):
    recipe = networks.RECIPES[name]
    export_missing(recipe, list(Variant))
    feeds = recipe.sample()
    shapes = [f"--shape={key}={'x'.join(map(str, array.shape))}" for key, array in feeds.items()]
    for variant in Variant:
        plan = json_of("inspect", model_path(name, variant), "--device", "opencl", *shapes)
        assert ({step["device"] for step in plan["steps"]}, plan["note"]) == ({"opencl:0"}, "")

    found, expected = (
        keener.InferenceSession(model_path(name), device=device).run(None, feeds)
        for device in ["opencl", "cpu"]
    )
    print(f"{name}: {relative_error(found, expected):.1e}")
    assert relative_error(found, expected) <= ERROR_LIMIT
