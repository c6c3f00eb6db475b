"""Filter and weight candidate terms by their spelling."""

import re
from collections.abc import Container

from codeword.discovery.ngrams import TermOccurrences
from codeword.inference.tokenizer import WindowTokenizer

# These fit the same contexts as nouns, or start phrases such as "the same".
_FUNCTION_WORDS = frozenset(
    """
    a about after again all also am an and another any anyone anything are as at be because been
    before being both but by can could did do does doing during each either else enough etc even
    ever everything few for from had has have having he her here him his how i if im in into is it
    its just least less lot lots many me mine more most much must my myself neither no none nor
    not nothing now of off on once one ones only or other others our out over own per same she
    should since so some someone something such than that the their them then there these they
    thing things this those though through to too two under until up us very via vs was we were
    what whatever when where whether which while who why will with without would yet you your
    yourself
    """.split()  # noqa: SIM905
)
_LETTERS_PATTERN = re.compile(r"[^\W\d_]+")
_SUBWORD_DECAY = 0.6
_MAX_SUBWORD_COUNT = 4


def is_eligible_term(key: str, known_names: Container[str]) -> bool:
    """Return whether `key` is at most two alphabetic words, none a function word or a known name.

    This excludes quantities, chemical formulas, and any of `known_names` with a modifier.
    """
    words = key.split()
    return len(words) <= 2 and all(
        _LETTERS_PATTERN.fullmatch(word) and word not in _FUNCTION_WORDS and word not in known_names
        for word in words
    )


def compute_familiarity(term: TermOccurrences, tokenizer: WindowTokenizer) -> float:
    """Return 1 if `tokenizer` has one token for each word of `term`, and less for more subwords.

    Code words are common or shortened words, whereas unlisted plain names are long and rare.
    """
    subwords_per_word = tokenizer.count_tokens(term.key) / term.length
    return float(_SUBWORD_DECAY ** (min(subwords_per_word, _MAX_SUBWORD_COUNT) - 1))
