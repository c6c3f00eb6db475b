"""Loss functions of the cloze classifier."""

import torch
from torch import Tensor, nn

from codeword.models.config import LITERAL_INDEX

_MEANING_LOSS_WEIGHT = 0.5


def compute_hierarchical_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Return the cross-entropy of `logits` for the class indices in `targets`, in two terms.

    The coded-versus-literal term has a higher weight than the term for the meaning.
    """
    log_probabilities = logits.log_softmax(1)
    log_literal = log_probabilities[:, : LITERAL_INDEX + 1]
    log_senses = log_probabilities[:, LITERAL_INDEX + 1 :]
    log_coded = log_senses.logsumexp(1, keepdim=True)
    weighted_log_senses = log_coded + _MEANING_LOSS_WEIGHT * (log_senses - log_coded)
    return nn.functional.nll_loss(torch.cat([log_literal, weighted_log_senses], 1), targets)
