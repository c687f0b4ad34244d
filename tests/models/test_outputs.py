"""Whole networks, from both of PyTorch's exporters, give ONNX Runtime's outputs."""

from dataclasses import replace
from functools import partial

import architectures
import pytest

import keener
from bench import networks
from bench.accuracy import ERROR_LIMIT, relative_error, same_bits
from bench.catalog import Variant, model_path
from bench.detector import BOX_SIDES
from bench.engines import Keener, OnnxRuntime
from bench.inputs import Images
from bench.recipe import Recipe, export_missing

THREADS = 2

both_exporters = pytest.mark.parametrize(
    "variant", [Variant.DYNAMO, Variant.TORCHSCRIPT], ids=lambda variant: variant.value
)


def exported(recipe, variant):
    export_missing(recipe, [variant])
    return model_path(recipe.name, variant)


def assert_matches_onnx_runtime(model, *all_feeds):
    """One session takes all the feeds, and then the first again."""
    run, run_reference = Keener().open(model, THREADS), OnnxRuntime().open(model, THREADS)
    results = [run(feeds) for feeds in all_feeds]
    for feeds, outputs in zip(all_feeds, results, strict=True):
        shapes = {name: array.shape for name, array in feeds.items()}
        assert relative_error(outputs, run_reference(feeds)) <= ERROR_LIMIT, shapes
    assert same_bits(run(all_feeds[0]), results[0])


@pytest.mark.parametrize("name", networks.RECIPES)
def test_benchmark_model_with_fixed_shapes(name):
    recipe = networks.RECIPES[name]
    assert_matches_onnx_runtime(exported(recipe, Variant.STATIC), recipe.sample())


@pytest.mark.parametrize("name", networks.RECIPES)
def test_benchmark_model_after_tuning(name, tmp_path):
    recipe, tuned = networks.RECIPES[name], tmp_path / "tuned.onnx"
    keener.tune(exported(recipe, Variant.STATIC), 5, output=tuned, threads=THREADS, bank=tmp_path)
    assert_matches_onnx_runtime(tuned, recipe.sample())


@both_exporters
@pytest.mark.parametrize("name", networks.RECIPES)
def test_benchmark_model_at_several_batch_sizes(name, variant):
    recipe = networks.RECIPES[name]
    assert_matches_onnx_runtime(exported(recipe, variant), *map(recipe.inputs.sample, [1, 3, 10]))


@both_exporters
@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("resnet18", [(161, 203), (32, 32), (320, 256)]),
        ("resnet50", [(161, 203), (32, 32)]),
        ("mobilenetv2", [(161, 203), (32, 32), (320, 256)]),
        ("efficientnet_b0", [(161, 203), (260, 260)]),
        ("yolov8n", [(384, 640), (160, 96)]),
    ],
    ids=lambda value: value if isinstance(value, str) else "sizes",
)
def test_convolutional_model_with_open_height_and_width(name, sizes, variant):
    fixed = networks.RECIPES[name]
    recipe = Recipe(f"{name}_any_size", fixed.build, replace(fixed.inputs, any_size=True))
    all_feeds = [Images(height, width).sample() for height, width in sizes]
    assert_matches_onnx_runtime(exported(recipe, variant), *all_feeds)


@both_exporters
def test_detector_class_scores(variant):
    # Beside box coordinates of several hundred pixels, a wrong score is within the error limit.
    recipe = networks.RECIPES["yolov8n"]
    model, feeds = exported(recipe, variant), recipe.inputs.sample()
    scores, expected = (
        engine.open(model, THREADS)(feeds)[0][:, BOX_SIDES:] for engine in [Keener(), OnnxRuntime()]
    )
    assert relative_error([scores], [expected]) <= ERROR_LIMIT


@both_exporters
def test_vision_transformer_at_another_size(variant):
    # The position embeddings fix the size at export.
    inputs = Images(144, 144)
    build = partial(networks.classifier, networks.VIT_S16, inputs, img_size=inputs.height)
    model = exported(Recipe("vit_s16_144", build, inputs), variant)
    assert_matches_onnx_runtime(model, inputs.sample(1), inputs.sample(2))


@both_exporters
def test_sentence_encoder_at_other_lengths(variant):
    recipe = networks.RECIPES["minilm"]
    assert_matches_onnx_runtime(
        exported(recipe, variant),
        replace(recipe.inputs, length=1).sample(),
        replace(recipe.inputs, length=7).sample(2),
        replace(recipe.inputs, length=61, padded=True).sample(4),
        replace(recipe.inputs, length=512, padded=True).sample(),
    )


@both_exporters
@pytest.mark.parametrize("recipe", architectures.RECIPES, ids=lambda recipe: recipe.name)
def test_other_architecture(recipe, variant):
    assert_matches_onnx_runtime(exported(recipe, variant), *map(recipe.inputs.sample, [1, 3]))
