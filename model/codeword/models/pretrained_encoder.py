"""Load a pretrained Hugging Face encoder and its tokenizer."""

from typing import Any

import torch
import transformers
from torch import nn
from transformers import AutoModel, AutoTokenizer

from codeword.errors import InputError


def load_pretrained_encoder(
    name: str, dropout: bool = False, model_class: Any = AutoModel
) -> tuple[Any, Any]:
    """Return the model and the tokenizer for `name`, which is a hub id or a directory.

    `model_class` is a transformers auto class. Dropout layers are disabled unless `dropout` is set.
    """
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        # `split_special_tokens` tokenizes a literal "[MASK]" in a post as ordinary text.
        tokenizer = AutoTokenizer.from_pretrained(name, split_special_tokens=True)
        # On short sequences, eager attention trains faster on a CPU than the fused kernel.
        model = model_class.from_pretrained(
            name, use_safetensors=True, attn_implementation="eager", dtype=torch.float32
        )
    except (OSError, TypeError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"cannot load the encoder {name!r}: {cause}") from error
    for role in ("cls", "sep", "mask", "pad"):
        if getattr(tokenizer, f"{role}_token_id") is None:
            raise InputError(f"{name!r} is not a text encoder: it has no {role} token")
    for module in model.modules():
        if isinstance(module, nn.Dropout) and not dropout:
            module.p = 0.0
    return model.eval(), tokenizer
