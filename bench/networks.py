"""The recipes of the benchmark models."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import timm
from torch import Tensor, nn
from transformers import BertConfig, BertModel

from bench.detector import Detector
from bench.inputs import Images, Tokens
from bench.recipe import Network, Recipe
from bench.unet import UNet
from bench.weights import seeded

IMAGENET = Images(224, 224)
DETECTION = Images(640, 640)
INCEPTION = Images(299, 299)
SEGMENTATION = Images(256, 256)
SENTENCES = Tokens(length=128, vocabulary=30522)
PASSAGES = Tokens(length=384, vocabulary=30522)

BERT_BASE = "google-bert/bert-base-uncased"
CONVNEXT_T = "convnext_tiny.fb_in1k"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
VIT_S16 = "vit_small_patch16_224.augreg_in21k_ft_in1k"


class Encoder(nn.Module):
    """A BERT that takes its inputs by position and returns its last hidden state alone."""

    def __init__(self, bert: nn.Module) -> None:
        super().__init__()
        self.bert = bert

    def forward(self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor) -> Tensor:
        states: Tensor = self.bert(
            input_ids=input_ids, attention_mask=attention_mask, token_type_ids=token_type_ids
        ).last_hidden_state
        return states


def classifier(timm_name: str, inputs: Images = IMAGENET, **options: Any) -> Network:
    create = partial(timm.create_model, timm_name, **options)
    return _pretrained(f"timm/{timm_name}", lambda: create(pretrained=True)) or seeded(
        create(pretrained=False), inputs
    )


def detector() -> Network:
    return seeded(Detector(), DETECTION)


def unet() -> Network:
    return seeded(UNet(), SEGMENTATION)


def bert_base() -> Network:
    return _encoder(BERT_BASE, BertConfig(), PASSAGES)


def minilm() -> Network:
    config = BertConfig(
        hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536
    )
    return _encoder(MINILM, config, SENTENCES)


def _encoder(repository: str, config: BertConfig, inputs: Tokens) -> Network:
    pretrained = _pretrained(repository, lambda: Encoder(BertModel.from_pretrained(repository)))
    return pretrained or seeded(Encoder(BertModel(config)), inputs)


def _pretrained(repository: str, load: Callable[[], nn.Module]) -> Network | None:
    try:
        return Network(load(), f"pretrained, {repository}")
    except OSError as error:  # the hub's client derives refusals and network failures from it
        print(f"{repository} is not available ({type(error).__name__})", file=sys.stderr)
        return None


RECIPES = {
    recipe.name: recipe
    for recipe in [
        Recipe("resnet18", partial(classifier, "resnet18.a1_in1k"), IMAGENET),
        Recipe("resnet50", partial(classifier, "resnet50.a1_in1k"), IMAGENET),
        Recipe("mobilenetv2", partial(classifier, "mobilenetv2_100.ra_in1k"), IMAGENET),
        Recipe("efficientnet_b0", partial(classifier, "efficientnet_b0.ra_in1k"), IMAGENET),
        Recipe("yolov8n", detector, DETECTION),
        Recipe("vit_s16", partial(classifier, VIT_S16), IMAGENET),
        Recipe("minilm", minilm, SENTENCES),
        # The default layer scale, 1e-6, would hide a wrong result in every seeded block.
        Recipe("convnext_t", partial(classifier, CONVNEXT_T, ls_init_value=0.5), IMAGENET),
        Recipe("inception_v3", partial(classifier, "inception_v3.tv_in1k", INCEPTION), INCEPTION),
        Recipe("unet_256", unet, SEGMENTATION),
        Recipe("bert_base", bert_base, PASSAGES),
        Recipe("resnet50_batch8", partial(classifier, "resnet50.a1_in1k"), IMAGENET, batch=8),
    ]
}
