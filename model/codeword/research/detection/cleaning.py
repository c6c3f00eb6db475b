"""Find the passages that may be mislabeled, for manual review."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from codeword.matching.context_window import Window
from codeword.models.token_batch import TokenBatch
from codeword.research.common.text_encoder import TextEncoder, create_inference_batches
from codeword.research.detection.passages import Passage
from codeword.research.detection.senses import TermSenses


def group_ambiguous_terms(passages: Sequence[Passage]) -> dict[str, list[Passage]]:
    """Group `passages` by term, keeping only the terms that occur with both labels."""
    passages_by_term = defaultdict(list)
    for passage in passages:
        passages_by_term[passage.term].append(passage)
    return {
        term: group
        for term, group in passages_by_term.items()
        if len({passage.euphemistic for passage in group}) > 1
    }


def select_suspect_passages(
    passages: Sequence[Passage],
    senses: Mapping[str, TermSenses],
    encoder: TextEncoder,
    context_tokens: int,
) -> list[Passage]:
    """Return the `passages` whose label disagrees with their BERTScore rank within their term.

    Replacing a euphemism with its first euphemistic entry in `senses` should preserve the meaning,
    so the euphemistic passages should rank highest.
    """
    suspects = []
    for term, group in group_ambiguous_terms(passages).items():
        if term in senses and senses[term].euphemistic:
            originals = [passage.window for passage in group]
            paraphrases = [
                window._replace(word=senses[term].euphemistic[0]) for window in originals
            ]
            scores = compute_bert_scores(encoder, paraphrases, originals, context_tokens)
            euphemistic_count = sum(passage.euphemistic for passage in group)
            suspects += [
                group[index]
                for rank, index in enumerate(np.argsort(-scores, kind="stable"))
                if group[index].euphemistic != (rank < euphemistic_count)
            ]
    return suspects


@torch.no_grad()
def compute_bert_scores(
    encoder: TextEncoder,
    candidates: Sequence[Window],
    references: Sequence[Window],
    context_tokens: int,
) -> NDArray[np.float32]:
    """Compute the BERTScore F1 of each pair of `candidates` and `references`.

    Each token within `context_tokens` is matched with the most similar token of the other text.
    """
    candidate_tokens = encoder.tokenize_windows(candidates, context_tokens)
    reference_tokens = encoder.tokenize_windows(references, context_tokens)
    scores = np.empty(len(references), np.float32)
    for indices in create_inference_batches(reference_tokens):
        candidate_states, candidate_mask = _encode_normalized(encoder, candidate_tokens[indices])
        reference_states, reference_mask = _encode_normalized(encoder, reference_tokens[indices])
        pair_mask = candidate_mask[:, :, None] & reference_mask[:, None]
        cosines = (candidate_states @ reference_states.mT).where(pair_mask, -1)
        precision = (cosines.amax(2) * candidate_mask).sum(1) / candidate_mask.sum(1)
        recall = (cosines.amax(1) * reference_mask).sum(1) / reference_mask.sum(1)
        scores[indices] = (2 * precision * recall / (precision + recall)).cpu().numpy()
    return scores


def _encode_normalized(encoder: TextEncoder, batch: TokenBatch) -> tuple[Tensor, Tensor]:
    """Return the unit-length token vectors of `batch`, and its attention mask."""
    hidden_states, _, attention_mask = encoder.encode_tokens(batch)
    return nn.functional.normalize(hidden_states, dim=2), attention_mask
