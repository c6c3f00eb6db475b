import pytest
import torch
from tokenizers.pre_tokenizers import ByteLevel
from transformers import RobertaConfig, RobertaModel, RobertaTokenizer

from tests.support.training_fixtures import TINY_SHAPE, save_tiny_encoder


@pytest.fixture(scope="module", params=["bert", "roberta"])
def encoder_name(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp(request.param)
    if request.param == "bert":
        return save_tiny_encoder(directory, "a b c d x y mask")
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet())]
    merges = [("Ġ", letter) for letter in "abcdxy"]
    tokens += map("".join, merges)
    vocabulary = {token: index for index, token in enumerate(tokens)}
    RobertaTokenizer(vocabulary, merges).save_pretrained(directory)
    torch.manual_seed(0)
    config = RobertaConfig(vocab_size=len(tokens), **TINY_SHAPE | {"num_hidden_layers": 2})
    RobertaModel(config).save_pretrained(directory)
    return str(directory)
