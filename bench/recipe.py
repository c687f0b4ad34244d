"""Turns the recipe for a PyTorch network into ONNX files, and ncnn's."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import nn

from bench.catalog import MODELS_FOLDER, WEIGHTS_KEY, Variant, inputs_path, model_path, ncnn_paths
from bench.inputs import SEED, Feeds, Images, Tokens

# The first opset with LayerNormalization, and the usual choice with the TorchScript exporter.
TORCHSCRIPT_OPSET = 17

# torch.export takes a dimension of size 1 to be fixed.
OPEN_EXAMPLE_BATCH = 2


@dataclass(frozen=True)
class Network:
    module: nn.Module
    weights: str  # where they came from, in words


@dataclass(frozen=True)
class Recipe:
    name: str
    build: Callable[[], Network]
    inputs: Images | Tokens
    batch: int = 1  # of the seeded inputs, and so of the static export

    def sample(self) -> Feeds:
        return self.inputs.sample(self.batch)


def export_missing(recipe: Recipe, variants: Iterable[Variant]) -> list[Path]:
    """Writes the inputs and those variants that do not exist yet, and returns the new models."""
    missing = [variant for variant in variants if not model_path(recipe.name, variant).exists()]
    MODELS_FOLDER.mkdir(parents=True, exist_ok=True)
    # Files get their final names only when whole, so an interrupted export is simply redone.
    with tempfile.TemporaryDirectory(dir=MODELS_FOLDER) as scratch_name:
        scratch = Path(scratch_name)
        if not inputs_path(recipe.name).exists():
            draft = scratch / inputs_path(recipe.name).name
            np.savez(draft, allow_pickle=False, **recipe.sample())
            draft.replace(inputs_path(recipe.name))
        if not missing:
            return []
        torch.manual_seed(SEED)
        network = recipe.build()
        for variant in missing:
            draft = scratch / model_path(recipe.name, variant).name
            _export(network.module.eval(), recipe, variant, draft)
            _record_weights(draft, network.weights)
            for file in [*scratch.glob("*.data"), draft]:
                file.replace(MODELS_FOLDER / file.name)
    return [model_path(recipe.name, variant) for variant in missing]


def export_for_ncnn(recipe: Recipe) -> None:
    """From the TorchScript export: ncnn's converter cannot take all of the default exporter's."""
    layers, weights = ncnn_paths(model_path(recipe.name, Variant.STATIC))
    if layers.exists():
        return
    export_missing(recipe, [Variant.TORCHSCRIPT])
    (image,) = recipe.inputs.sample(1).values()
    shape = ",".join(map(str, image.shape))
    # It leaves several other files beside its input.
    with tempfile.TemporaryDirectory(dir=MODELS_FOLDER) as scratch:
        link = Path(scratch, "model.onnx")
        link.symlink_to(model_path(recipe.name, Variant.TORCHSCRIPT))
        command = [str(Path(sys.executable).with_name("pnnx")), link.name, f"inputshape=[{shape}]"]
        subprocess.run([*command, "fp16=0"], cwd=scratch, check=True, capture_output=True)
        link.with_suffix(".ncnn.bin").replace(weights)
        link.with_suffix(".ncnn.param").replace(layers)


def _export(module: nn.Module, recipe: Recipe, variant: Variant, path: Path) -> None:
    inputs = recipe.inputs
    feeds = recipe.sample() if variant is Variant.STATIC else inputs.sample(OPEN_EXAMPLE_BATCH)
    options: dict[Variant, dict[str, Any]] = {
        Variant.DYNAMO: {"dynamic_shapes": tuple(inputs.open_axes() for _ in feeds)},
        Variant.STATIC: {"external_data": False},
        Variant.TORCHSCRIPT: {
            "dynamo": False,
            "opset_version": TORCHSCRIPT_OPSET,
            "dynamic_axes": {name: inputs.open_axes() for name in feeds},
        },
    }
    torch.onnx.export(
        module,
        tuple(torch.from_numpy(array) for array in feeds.values()),
        path,
        input_names=list(feeds),
        output_names=["output"],
        verbose=False,
        **options[variant],
    )


def _record_weights(path: Path, weights: str) -> None:
    model = onnx.load(path, load_external_data=False)
    model.metadata_props.add(key=WEIGHTS_KEY, value=weights)
    onnx.save(model, path)
