"""Sample training examples from unlabeled corpora.

The context of a plain name is a positive example, since a code word could replace the name. The
context of an ordinary word in the same forums is a negative example, and so is a lexicon term in a
background forum, where it is nearly always literal.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container
from random import Random

from codeword.lexicon import Lexicon, Sense
from codeword.matching.context_window import Window, extract_window
from codeword.matching.matcher import TermMatcher
from codeword.preprocessing.normalization import normalize_text
from codeword.training.data.examples import Example
from codeword.training.data.reservoir import KeyedReservoir
from codeword.training.data.taxonomy import PlainNames

_CONTENT_WORD = re.compile(r"(?<![\w'\[])([a-z]{4,12})(?![\w'])")
# Probable nouns are hard negatives, since their contexts resemble those of plain names.
_NOUN = re.compile(r"\b(?:the|an?|some|my|your|this|of|on|with|for|and) ([a-z]{3,12})(?![\w'])")
_TERM_RESERVOIR_CAPACITY = 2_000
_WORD_RESERVOIR_CAPACITY = 40_000
# The weights of replacing a plain name with a term, with a noun, and with itself.
_SUBSTITUTION_WEIGHTS = (0.55, 0.2, 0.25)
# A term over this many times as frequent in the corpora as in the background is often code in both.
_MAX_FREQUENCY_RATIO = 2

# The composition of a dataset without labels. The remaining examples are nouns.
_CODED_FRACTION = 0.4
_BACKGROUND_TERM_FRACTION = 0.15
_ORDINARY_WORD_FRACTION = 0.12
_BACKGROUND_NOUN_WEIGHT = 0.4
_NOUN_SUBSTITUTION_PROBABILITY = 0.35


def sample_ordinary_window(
    text: str, excluded_words: Container[str], rng: Random, pattern: re.Pattern[str] = _CONTENT_WORD
) -> Window | None:
    """Return the window of a random match of `pattern` in `text` outside `excluded_words`."""
    normalized_text = normalize_text(text).text
    matches = [
        match for match in pattern.finditer(normalized_text) if match[1] not in excluded_words
    ]
    return extract_window(normalized_text, *rng.choice(matches).span(1)) if matches else None


class DistantSampler:
    """Collects windows from posts, and samples examples from them.

    The `sample_` methods return at most `count` examples, and depend only on their own `rng`.
    """

    def __init__(self, lexicon: Lexicon, plain_names: PlainNames, seed: int) -> None:
        self._rng = rng = Random(seed)
        self._sense_by_name = {
            name: sense
            for sense, names in plain_names.items()
            for name in names
            if name not in lexicon.entries
        }
        self._terms_by_sense: defaultdict[Sense, list[str]] = defaultdict(list)
        for key, entry in lexicon.entries.items():
            for sense in entry.senses:
                self._terms_by_sense[sense].append(key)
        self._matcher = TermMatcher([*lexicon.entries, *self._sense_by_name])
        self._name_reservoir = KeyedReservoir[Sense](_TERM_RESERVOIR_CAPACITY, rng)
        self._word_reservoir = KeyedReservoir[None](_WORD_RESERVOIR_CAPACITY, rng)
        # The key is whether the post is from the background corpus.
        self._noun_reservoir = KeyedReservoir[bool](_WORD_RESERVOIR_CAPACITY, rng)
        self._background_reservoir = KeyedReservoir[str](_TERM_RESERVOIR_CAPACITY, rng)
        self._corpus_term_counts: Counter[str] = Counter()
        self._corpus_post_count = self._background_post_count = 0

    @property
    def plain_name_occurrence_count(self) -> int:
        """The number of plain name occurrences in the corpus posts."""
        return self._name_reservoir.seen_counts.total()

    def add_corpus_post(self, text: str) -> None:
        """Collect the plain names, one ordinary word and one noun from `text`."""
        self._corpus_post_count += 1
        matched_words: set[str] = set()
        for candidate in self._matcher.find_candidates(text):
            matched_words.update(candidate.key.split())
            if sense := self._sense_by_name.get(candidate.key):
                self._name_reservoir.add(sense, candidate.window)
            else:
                self._corpus_term_counts[candidate.key] += 1
        if window := sample_ordinary_window(text, matched_words, self._rng):
            self._word_reservoir.add(None, window)
        if window := sample_ordinary_window(text, matched_words, self._rng, _NOUN):
            self._noun_reservoir.add(False, window)

    def add_background_post(self, text: str) -> None:
        """Collect the lexicon terms and one noun from `text`."""
        self._background_post_count += 1
        matched_words: set[str] = set()
        for candidate in self._matcher.find_candidates(text):
            matched_words.update(candidate.key.split())
            if candidate.key not in self._sense_by_name:
                self._background_reservoir.add(candidate.key, candidate.window)
        if window := sample_ordinary_window(text, matched_words, self._rng, _NOUN):
            self._noun_reservoir.add(True, window)

    def retain_senses(self, senses: Container[Sense]) -> None:
        """Discard the collected plain name windows of every sense outside `senses`."""
        for sense in list(self._name_reservoir.seen_counts):
            if sense not in senses:
                self._name_reservoir.remove(sense)

    def sample_dataset(self, count: int, rng: Random) -> list[Example]:
        """Sample coded and literal examples that substitute for labels.

        Some literal examples get a substituted word too, or any substitution would signal code.
        """
        coded = self.sample_plain_name_examples(round(_CODED_FRACTION * count), rng)
        literal = self.sample_background_examples(round(_BACKGROUND_TERM_FRACTION * count), rng)
        literal += self.sample_ordinary_word_examples(round(_ORDINARY_WORD_FRACTION * count), rng)
        weights = {
            is_background: _BACKGROUND_NOUN_WEIGHT if is_background else 1
            for is_background in self._noun_reservoir.seen_counts
        }
        noun_count = round((1 - _CODED_FRACTION) * count) - len(literal)
        substitutes = [
            example.window.word for example in coded if example.term not in self._sense_by_name
        ]
        for _, window in self._noun_reservoir.sample(noun_count, weights, rng):
            if substitutes and rng.random() < _NOUN_SUBSTITUTION_PROBABILITY:
                window = window._replace(word=rng.choice(substitutes))
            literal.append(Example(window, None))
        return [
            example._replace(post=example.window.left + example.window.right)
            for example in coded + literal
        ]

    def sample_plain_name_examples(self, count: int, rng: Random) -> list[Example]:
        """Sample coded examples: contexts of a plain name, with a term, a noun or the name."""
        weights = {
            sense: seen_count**0.4 for sense, seen_count in self._name_reservoir.seen_counts.items()
        }
        noun_samples = self._noun_reservoir.sample(count, self._noun_reservoir.seen_counts, rng)
        nouns = [window.word for _, window in noun_samples]
        examples = []
        for sense, window in self._name_reservoir.sample(count, weights, rng):
            word_lists = [self._get_terms(sense) or nouns, nouns, [window.word]]
            [words] = rng.choices(word_lists, _SUBSTITUTION_WEIGHTS)
            examples.append(Example(window._replace(word=rng.choice(words or [""])), sense))
        return examples

    def sample_ordinary_word_examples(self, count: int, rng: Random) -> list[Example]:
        """Sample literal examples: ordinary words in corpus posts."""
        samples = self._word_reservoir.sample(count, self._word_reservoir.seen_counts, rng)
        return [Example(window, None) for _, window in samples]

    def sample_background_examples(self, count: int, rng: Random) -> list[Example]:
        """Sample literal examples: lexicon terms in background posts.

        There is no hard negative mining, because the hard occurrences are too often coded.
        """
        max_count_ratio = (
            _MAX_FREQUENCY_RATIO * self._corpus_post_count / max(self._background_post_count, 1)
        )
        weights = {
            key: seen_count**0.7
            for key, seen_count in self._background_reservoir.seen_counts.items()
            if self._corpus_term_counts[key] <= max_count_ratio * seen_count
        }
        samples = self._background_reservoir.sample(count, weights, rng)
        return [Example(window, None) for _, window in samples]

    def _get_terms(self, sense: Sense) -> list[str]:
        return self._terms_by_sense[sense] or self._terms_by_sense[Sense(sense.category, None)]
