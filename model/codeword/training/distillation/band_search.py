"""Select the band of gate scores that are routed to the encoder."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from codeword.inference.gate import GateRouter
from codeword.inference.postprocessing import Scores
from codeword.models.config import GateConfig

log = logging.getLogger(__name__)

_MAX_F1_DROP = 0.003
_LOWER_BOUNDS = [percent / 100 for percent in range(31)]
_UPPER_BOUNDS = [percent / 100 for percent in range(80, 101)]


def select_band(
    gate_terms: list[str],
    term_keys: Sequence[str],
    gate_scores: Scores,
    teacher_scores: NDArray[np.float64],
    teacher_flags: NDArray[np.bool_],
) -> GateConfig:
    """Return the gate config that routes the fewest held-out occurrences to the encoder.

    The band may lower the expected F1 by at most `_MAX_F1_DROP`, and may add no false positives.

    Args:
        gate_terms: The keys of the terms that the gate has learned.
        term_keys: The term key of each held-out occurrence.
        gate_scores: The gate's scores for the occurrences.
        teacher_scores: The encoder's calibrated scores, which serve as soft labels.
        teacher_flags: Whether the encoder flags each occurrence.
    """
    # Rare terms are upweighted. The gate is least accurate on them, which frequent ones would hide.
    groups = list(zip(term_keys, teacher_flags.tolist(), strict=True))
    group_sizes = Counter(groups)
    weights = np.array([group_sizes[group] ** -0.5 for group in groups])
    positives = weights * teacher_scores

    def estimate_f1_and_false_positives(is_flagged: NDArray[np.bool_]) -> tuple[float, float]:
        f1 = 2 * positives[is_flagged].sum() / (weights[is_flagged].sum() + positives.sum() + 1e-9)
        return f1, (1 - teacher_scores[is_flagged]).sum()

    teacher_f1, max_false_positives = estimate_f1_and_false_positives(teacher_flags)
    best_gate, min_encoder_fraction = GateConfig((0, 1), gate_terms), 1.0
    for band in product(_LOWER_BOUNDS, _UPPER_BOUNDS):
        gate = GateConfig(band, gate_terms)
        needs_encoder = GateRouter(gate).select_uncertain(term_keys, gate_scores)
        is_flagged = np.where(needs_encoder, teacher_flags, gate_scores.coded > band[1])
        f1, false_positives = estimate_f1_and_false_positives(is_flagged)
        is_accurate = teacher_f1 - f1 <= _MAX_F1_DROP and false_positives <= max_false_positives
        if is_accurate and needs_encoder.mean() < min_encoder_fraction:
            best_gate, min_encoder_fraction = gate, float(needs_encoder.mean())
    log.info("band selected: band=%s encoder_fraction=%.3f", best_gate.band, min_encoder_fraction)
    return best_gate
