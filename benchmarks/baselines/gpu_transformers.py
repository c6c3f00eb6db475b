"""The GPU baseline: the bundled encoder under transformers, bfloat16 and `torch.compile`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from codeword import Device
from codeword.bundled_data import BUNDLED_MODEL_DIRECTORY
from codeword.matching.context_window import Window
from codeword.models.config import TOKENIZER_FILE, ModelConfig
from codeword.models.loading import load_classifier

_BATCH_SIZE = 1024
_CONTEXT_WORDS = 13  # per side, which approximates the token count of Codeword's context window


class CompiledTransformers:
    """The bundled encoder with an untrained head, compiled for a static sequence length."""

    def __init__(self, config: ModelConfig, device: Device) -> None:
        self._device = device.value
        self._pad_token_id = config.tokens.padding
        is_cuda = device is Device.CUDA
        dtype = torch.bfloat16 if is_cuda else torch.float32
        encoder = load_classifier(BUNDLED_MODEL_DIRECTORY, config).encoder.to(self._device, dtype)
        self._encoder = torch.compile(encoder, dynamic=False, disable=not is_cuda)
        self._head = torch.nn.Linear(encoder.config.hidden_size, len(config.classes))
        self._head.to(self._device, dtype)
        # The tokenizers library encodes a batch on every core. Its transformers wrapper is slower.
        self._tokenizer = Tokenizer.from_file(str(BUNDLED_MODEL_DIRECTORY / TOKENIZER_FILE))
        self._tokenizer.enable_truncation(config.tokens.width)
        self._tokenizer.enable_padding(pad_id=self._pad_token_id, length=config.tokens.width)

    @staticmethod
    def build_sentences(windows: Iterable[Window]) -> list[str]:
        """Format `windows` as masked sentences. Matching and windowing are not timed."""
        return [
            " ".join(
                [*left.split()[-_CONTEXT_WORDS:], "[MASK]", word, *right.split()[:_CONTEXT_WORDS]]
            )
            for left, word, right in windows
        ]

    def tokenize_sentences(self, sentences: Sequence[str]) -> Iterator[Tensor]:
        """Yield the token ids of `sentences`, in padded batches."""
        for batch in batched(sentences, _BATCH_SIZE):
            encodings = self._tokenizer.encode_batch_fast(list(batch))
            yield torch.from_numpy(np.array([encoding.ids for encoding in encodings]))

    @torch.inference_mode()
    def score_batches(self, batches: Iterable[Tensor]) -> Tensor:
        """Return the class probabilities for `batches` of token ids.

        It synchronizes only at the end, so tokenization overlaps GPU work as it does in Codeword.
        """
        probabilities = []
        for batch in batches:
            tokens = batch.to(self._device, non_blocking=True)
            hidden_states = self._encoder(tokens, attention_mask=tokens != self._pad_token_id)[0]
            probabilities.append(self._head(hidden_states[:, 0]).softmax(1))
        return torch.cat(probabilities).cpu()
