"""Count how often each lexicon term is matched and flagged in a sample of posts."""

from collections import Counter
from collections.abc import Iterable

import msgspec

from codeword.detector import Detector
from codeword.evaluation.evaluator import scan_including_literal
from codeword.progress import ProgressCallback, ignore_progress


class TermCount(msgspec.Struct, frozen=True):
    """The frequency of one term. `codeword lexicon check` prints it as JSON."""

    term: str
    match_count: int = msgspec.field(name="spotted")
    """The number of occurrences, flagged or not."""
    flag_count: int = msgspec.field(name="flagged")
    example: str
    """The context of the highest-scoring occurrence."""


def count_top_terms(
    detector: Detector,
    texts: Iterable[str],
    max_term_count: int,
    progress: ProgressCallback = ignore_progress,
) -> list[TermCount]:
    """Return the `max_term_count` terms that `detector` matches most often in `texts`."""
    match_counts, flag_counts = Counter[str](), Counter[str]()
    top_examples: dict[str, tuple[float, str]] = {}
    for flags in scan_including_literal(
        detector, texts, lambda count: progress("Posts", count, None)
    ):
        for flag in flags:
            match_counts[flag.term] += 1
            flag_counts[flag.term] += flag.flagged
            example = flag.score, flag.context
            top_examples[flag.term] = max(top_examples.get(flag.term, (0, "")), example)
    return [
        TermCount(term, match_count, flag_counts[term], top_examples[term][1])
        for term, match_count in match_counts.most_common(max_term_count)
    ]
