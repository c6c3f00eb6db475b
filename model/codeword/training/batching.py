"""Divide a dataset into shuffled batches."""

import numpy as np
from numpy.typing import NDArray

_BATCHES_PER_SORT_GROUP = 50


def create_length_grouped_batches(
    lengths: NDArray[np.int32], batch_size: int, rng: np.random.Generator
) -> list[NDArray[np.intp]]:
    """Shuffle the indices of `lengths` with `rng` into batches of up to `batch_size`.

    The examples of a batch have similar lengths, which minimizes padding.
    """
    shuffled_indices = rng.permutation(len(lengths))
    sort_groups = np.arange(len(lengths)) // (batch_size * _BATCHES_PER_SORT_GROUP)
    indices = shuffled_indices[np.lexsort((lengths[shuffled_indices], sort_groups))]
    batch_starts = rng.permutation(range(0, len(indices), batch_size))
    return [indices[start : start + batch_size] for start in batch_starts]
