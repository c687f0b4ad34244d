"""Pretrained ResNet-18, and crops of photographs for it."""

import numpy as np
import skimage.data
import torch
from onnxruntime import quantization
from PIL import Image
from torchvision import transforms

from bench.catalog import Variant, model_path
from bench.facts import read_facts
from bench.networks import RECIPES
from bench.recipe import export_missing

MODEL = model_path("resnet18")
PHOTOGRAPHS = ("astronaut", "chelsea", "coffee", "rocket", "camera", "coins", "brick", "grass")

CROP = transforms.Compose(
    [
        transforms.RandomResizedCrop(224),
        transforms.RandomHorizontalFlip(),
        transforms.ToTensor(),
        transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    ]
)


def crops(each, seed):
    torch.manual_seed(seed)
    photos = [Image.fromarray(getattr(skimage.data, name)()).convert("RGB") for name in PHOTOGRAPHS]
    return [{"input": CROP(photo).numpy()[np.newaxis]} for photo in photos for _ in range(each)]


CALIBRATION = crops(4, seed=0)


class Reader(quantization.CalibrationDataReader):
    def __init__(self):
        self.samples = iter(CALIBRATION)

    def get_next(self):
        return next(self.samples, None)


def require_pretrained():
    export_missing(RECIPES["resnet18"], [Variant.DYNAMO, Variant.STATIC])
    weights = read_facts(model_path("resnet18", Variant.STATIC)).weights
    assert weights.startswith("pretrained"), "the hub was out of reach; delete resnet18.*, retry"
