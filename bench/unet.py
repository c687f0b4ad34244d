"""A U-Net of four levels, as is usual for segmentation."""

from itertools import pairwise

import torch
from torch import Tensor, nn

WIDTHS = (32, 64, 128, 256, 512)
CLASSES = 2


def _double_convolution(inputs: int, outputs: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for channels in (inputs, outputs):
        convolution = nn.Conv2d(channels, outputs, 3, padding=1, bias=False)
        layers += [convolution, nn.BatchNorm2d(outputs), nn.ReLU()]
    return nn.Sequential(*layers)


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        rising = list(pairwise(reversed(WIDTHS)))
        self.first = _double_convolution(3, WIDTHS[0])
        self.down = nn.ModuleList(_double_convolution(*pair) for pair in pairwise(WIDTHS))
        self.up = nn.ModuleList(nn.ConvTranspose2d(*pair, 2, stride=2) for pair in rising)
        self.merge = nn.ModuleList(_double_convolution(*pair) for pair in rising)
        self.classify = nn.Conv2d(WIDTHS[0], CLASSES, 1)

    def forward(self, image: Tensor) -> Tensor:
        features, skips = self.first(image), []
        for down in self.down:
            skips.append(features)
            features = down(torch.max_pool2d(features, 2))
        for up, merge in zip(self.up, self.merge, strict=True):
            features = merge(torch.cat([up(features), skips.pop()], dim=1))
        return self.classify(features)
