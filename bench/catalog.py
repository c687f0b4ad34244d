"""The benchmark models' names, and where their files are kept."""

from enum import Enum
from pathlib import Path

MODELS_FOLDER = Path(__file__).resolve().parent.parent / ".cache" / "models"
LABELS_PATH = MODELS_FOLDER / "imagenet-labels.txt"

TITLES = {
    "resnet18": "ResNet-18",
    "resnet50": "ResNet-50",
    "mobilenetv2": "MobileNetV2",
    "efficientnet_b0": "EfficientNet-B0",
    "yolov8n": "YOLOv8n-style",
    "vit_s16": "ViT-S/16",
    "minilm": "MiniLM-L6",
    "convnext_t": "ConvNeXt-T",
    "inception_v3": "Inception-v3",
    "unet_256": "U-Net",
    "bert_base": "BERT-base",
    "resnet50_batch8": "ResNet-50, batch 8",
}
TRANSFORMERS = ("vit_s16", "minilm", "bert_base")
# These repeat another network, so only their outputs and speed are of interest.
BATCHES = ("resnet50_batch8",)

# The entry of a model's ONNX metadata that says where its weights came from.
WEIGHTS_KEY = "weights"


class Variant(Enum):
    """A way to export a network."""

    DYNAMO = "dynamo"  # PyTorch's default: open dimensions, weights in NAME.onnx.data
    TORCHSCRIPT = "torchscript"  # the older exporter: open dimensions, one file
    STATIC = "static"  # the default exporter: fixed shapes, one file


def model_path(name: str, variant: Variant = Variant.DYNAMO) -> Path:
    suffix = "" if variant is Variant.DYNAMO else f".{variant.value}"
    return MODELS_FOLDER / f"{name}{suffix}.onnx"


def ncnn_paths(static_model: Path) -> tuple[Path, Path]:
    """Its layers and its weights, in ncnn's formats."""
    return static_model.with_suffix(".ncnn.param"), static_model.with_suffix(".ncnn.bin")


def inputs_path(name: str) -> Path:
    """The seeded inputs, which fit every variant."""
    return MODELS_FOLDER / f"{name}.npz"
