"""The Quix + MiniLM baseline's encoder: int8 MiniLM-L6 on short, length-sorted windows."""

import os
from collections.abc import Sequence
from itertools import batched
from pathlib import Path

# Importing ONNX Runtime writes a device id to the home directory unless this is already set.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
from common import THREAD_COUNT, Candidate, FloatArray
from onnxruntime import InferenceSession, SessionOptions
from tokenizers import Tokenizer

HIDDEN_SIZE = 384
_MICRO_BATCH_SIZE = 8
_CONTEXT_TOKENS = 14  # per side
_CONTEXT_CHARS = 112  # nearly always yields at least that many tokens
_PAD_ID, _CLS_ID, _SEP_ID, _MASK_ID = 0, 101, 102, 103


class MiniLmEncoder:
    """An ONNX Runtime session. The first instance exports its model to `cache_directory`."""

    def __init__(self, cache_directory: Path) -> None:
        graph_path = cache_directory / "minilm-int8.onnx"
        tokenizer_path = cache_directory / "minilm-tokenizer.json"
        if not graph_path.exists():
            from minilm_export import export_model

            export_model(graph_path, tokenizer_path)
        self._tokenizer = Tokenizer.from_file(tokenizer_path).compile()
        options = SessionOptions()
        options.intra_op_num_threads = THREAD_COUNT
        # The export unfused SkipLayerNormalization, which is slow on a CPU.
        self._session = InferenceSession(
            graph_path, options, disabled_optimizers=["SkipLayerNormFusion"]
        )

    def encode_candidates(self, candidates: Sequence[Candidate]) -> FloatArray:
        """Return the last hidden state at the mask token of each of `candidates`."""
        windows = self._tokenize_windows(candidates)
        hidden_states = np.empty((len(windows), HIDDEN_SIZE), np.float32)
        sorted_indices = sorted(range(len(windows)), key=lambda index: len(windows[index]))
        for batch in batched(sorted_indices, _MICRO_BATCH_SIZE, strict=False):
            hidden_states[list(batch)] = self._run_session([windows[index] for index in batch])
        return hidden_states

    def _tokenize_windows(self, candidates: Sequence[Candidate]) -> list[list[int]]:
        contexts = []
        for post, start, end in candidates:
            contexts.append(post["text"][max(start - _CONTEXT_CHARS, 0) : start])
            contexts.append(post["text"][end : end + _CONTEXT_CHARS])
        encodings = self._tokenizer.encode_batch(
            contexts,
            add_special_tokens=False,
            encode_special_tokens=True,  # treat "[MASK]" in a post as ordinary text
            padding=None,
            truncation=None,
        )
        return [
            [_CLS_ID, *left.ids[-_CONTEXT_TOKENS:], _MASK_ID, *right.ids[:_CONTEXT_TOKENS], _SEP_ID]
            for left, right in batched(encodings, 2, strict=True)
        ]

    def _run_session(self, windows: list[list[int]]) -> FloatArray:
        max_length = max(map(len, windows))
        tokens = np.array([window + [_PAD_ID] * (max_length - len(window)) for window in windows])
        inputs = {
            "input_ids": tokens,
            "attention_mask": (tokens != _PAD_ID).astype(np.int64),
            "token_type_ids": np.zeros_like(tokens),
            "masks": np.argwhere(tokens == _MASK_ID)[:, None],
        }
        return self._session.run(None, inputs)[0][:, 0]
