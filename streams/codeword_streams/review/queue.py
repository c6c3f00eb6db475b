"""Order unreviewed candidates by uncertainty sampling, so the most informative come first."""

import heapq
from collections.abc import Container, Iterable, Iterator, Mapping

import msgspec

from codeword import Result
from codeword.evaluation import Label

_DEFAULT_THRESHOLD = 0.5


class ReviewItem(msgspec.Struct, frozen=True):
    """One candidate that awaits a verdict."""

    label: Label
    """The model's prediction. It has the top category and meaning even if `coded` is false."""
    score: float
    meanings: list[str]
    uncertainty: float
    """One minus the distance between `score` and the threshold of the category."""


def select_most_uncertain(
    results: Iterable[Result],
    thresholds: Mapping[str, float],
    reviewed_labels: Container[Label],
    max_items: int,
) -> list[ReviewItem]:
    """Return the `max_items` candidates in `results` that score closest to their `thresholds`.

    Candidates in `reviewed_labels` are excluded.
    """
    items = _create_items(results, thresholds)
    pending_items = (item for item in items if item.label not in reviewed_labels)
    return heapq.nlargest(max_items, pending_items, key=lambda item: item.uncertainty)


def _create_items(
    results: Iterable[Result], thresholds: Mapping[str, float]
) -> Iterator[ReviewItem]:
    seen_fingerprints: set[int] = set()  # one verdict covers every duplicate, such as spam
    for result in results:
        for flag in result.flags:
            span = flag.find_span_in_context()
            if not span or (fingerprint := hash((flag.context, span))) in seen_fingerprints:
                continue
            seen_fingerprints.add(fingerprint)
            label = Label(
                flag.context,
                *span,
                coded=flag.flagged,
                category=flag.category,
                meaning=flag.meaning,
                post=result.id,
                source=result.source,
                term=flag.term,
            )
            meanings = [meaning_score.meaning for meaning_score in flag.meanings]
            uncertainty = 1 - abs(flag.score - thresholds.get(flag.category, _DEFAULT_THRESHOLD))
            yield ReviewItem(label, flag.score, meanings, uncertainty)
