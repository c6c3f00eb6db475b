"""The padded token batch that every network takes as input."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

type RowSelection = slice | NDArray[np.intp] | NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class TokenBatch:
    """One row of token ids for each context window, padded to a common width."""

    tokens: NDArray[np.int32]
    target_mask: NDArray[np.bool_]
    """True in the target span: the [MASK] token and the tokens of the word."""
    lengths: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, selection: RowSelection) -> Self:
        return type(self)(
            self.tokens[selection], self.target_mask[selection], self.lengths[selection]
        )

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        """Concatenate the rows of `batches`, which must have the same width."""
        return cls(
            np.concatenate([batch.tokens for batch in batches]),
            np.concatenate([batch.target_mask for batch in batches]),
            np.concatenate([batch.lengths for batch in batches]),
        )

    def to_model_inputs(self, width: int | None = None) -> dict[str, NDArray[Any]]:
        """Return the first `width` columns, keyed by the input names of the stored ONNX graphs.

        The default `width` is the length of the longest row.
        """
        width = width or int(self.lengths.max())
        return {
            "tokens": self.tokens[:, :width].astype(np.int64),
            "gaps": self.target_mask[:, :width].astype(np.float32),
        }
