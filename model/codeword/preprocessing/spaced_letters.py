"""Join the letters of words that are split by spaces, punctuation or emoji."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise
from string import ascii_lowercase, digits, punctuation

import regex

from codeword.preprocessing.ascii import create_ascii_translator, extract_non_ascii
from codeword.preprocessing.homoglyphs import to_latin_homoglyph
from codeword.preprocessing.offset_mapping import Edit, MappedText
from codeword.preprocessing.spelling_index import MIN_WORD_CHARS, SpellingIndex

_LETTER_CLASS = r"[\p{L}\p{N}@$\p{Regional_Indicator}]"
_EMOJI_CLASS = r"[^\P{So}\p{Regional_Indicator}]"
_LETTER = regex.compile(_LETTER_CLASS)
_SPACED_LETTERS = regex.compile(
    rf"""
    (?<!{_LETTER_CLASS}|[a-z]') {_LETTER_CLASS}
    (?: (?:[-\ .*_/\\+~:^=]|[,|](?!\ )|{_EMOJI_CLASS}){{1,5}}+
        {_LETTER_CLASS} (?!{_LETTER_CLASS}|'(?!s\b)[a-z]) ){{2,}}+
    """,
    regex.VERBOSE,
)
_EMOJI_SPLIT_WORD = regex.compile(rf"(?<![a-z0-9])[a-z0-9]++(?:(?: {_EMOJI_CLASS})++ [a-z0-9]++)++")
_ANY_EMOJI = regex.compile(r"\p{So}")
# The prefilter searches a mask of the text, in which a letter is "a" and a separator is a space.
_to_letter_mask = create_ascii_translator({punctuation: " ", ascii_lowercase + digits + "@$": "a"})
_SPACED_LETTERS_PREFILTER = re.compile(" a  {0,4}a(?: {1,5}a(?= ))++")

_ONE_LETTER_WORDS = "aiu@" + digits
# Applies to a word with mixed separators, and to each word of a pair. With a lower minimum,
# "p.m. a" would be one word, and "t e a p o t" would be two.
_MIN_AMBIGUOUS_WORD_LETTERS = 4
_MAX_WORD_PAIR_LETTERS = 24


def join_spaced_letters(
    mapped: MappedText, original: str, spelling_index: SpellingIndex
) -> MappedText:
    """Join split words, such as "w e e d", in `mapped`, the normalized form of `original`.

    `spelling_index` determines the word boundaries within a sequence of spaced letters.
    """
    ascii_text, non_ascii = mapped.text, ""
    if not ascii_text.isascii():
        ascii_text, non_ascii = (
            ascii_text.encode("ascii", "replace").decode(),
            extract_non_ascii(ascii_text),
        )
    letter_mask = _to_letter_mask(f" {ascii_text} ")
    if non_ascii and _LETTER.search(non_ascii):
        mapped = mapped.apply_edits(
            _find_spaced_letter_edits(mapped, [(0, len(mapped.text))], spelling_index)
        )
    elif first_match := _SPACED_LETTERS_PREFILTER.search(letter_mask):
        matches = _SPACED_LETTERS_PREFILTER.finditer(letter_mask, first_match.start())
        mapped = mapped.apply_edits(
            _find_spaced_letter_edits(mapped, (match.span() for match in matches), spelling_index)
        )
    if non_ascii and _ANY_EMOJI.search(non_ascii):
        mapped = mapped.apply_edits(_find_emoji_split_edits(mapped, original, spelling_index))
    return mapped


def _find_emoji_split_edits(
    mapped: MappedText, original: str, spelling_index: SpellingIndex
) -> Iterator[Edit]:
    for match in _EMOJI_SPLIT_WORD.finditer(mapped.text):
        segments = _ANY_EMOJI.sub("", match[0]).split()
        start, end = mapped.get_original_span(*match.span())
        is_one_word = " " not in original[start:end] and not spelling_index.words.issuperset(
            segments
        )
        if is_one_word and (word := spelling_index.resolve_word("".join(segments))):
            yield match.start(), match.end(), word


def _find_spaced_letter_edits(
    mapped: MappedText, search_spans: Iterable[tuple[int, int]], spelling_index: SpellingIndex
) -> Iterator[Edit]:
    text = mapped.text
    # Search past an apostrophe, so the regex can test whether the last letter starts a contraction.
    match_iterators = (
        _SPACED_LETTERS.finditer(text, start, end + 2 * text.startswith("'", end - 1))
        for start, end in search_spans
    )
    for match in chain.from_iterable(match_iterators):
        indices = [letter.start() for letter in _LETTER.finditer(text, *match.span())]
        if len(indices) >= _MIN_AMBIGUOUS_WORD_LETTERS and (
            edit := _join_lexicon_word(text, indices, spelling_index)
        ):
            yield edit
        else:
            for sequence in _group_by_separator(mapped, indices):
                yield from _join_words(text, sequence, spelling_index)


def _group_by_separator(mapped: MappedText, indices: list[int]) -> Iterator[list[int]]:
    """Split the letter `indices` wherever the separator's text or original width changes."""

    def get_separator(pair: tuple[int, int]) -> tuple[str, int]:
        separator = mapped.text[pair[0] + 1 : pair[1]]
        if not separator.isascii():
            return "emoji", 0
        start, end = mapped.get_original_span(pair[0] + 1, pair[1])
        return separator, end - start

    previous_sequence: list[int] = []
    previous_uses_spaces = False
    for (separator, _), group in groupby(pairwise(indices), get_separator):
        pairs = list(group)
        sequence = [pairs[0][0], *(index for _, index in pairs)]
        if previous_sequence and previous_sequence[-1] == sequence[0] and len(sequence) > 2:
            # A letter in two sequences is assigned to the one whose separator is not a space.
            (previous_sequence if previous_uses_spaces else sequence).remove(sequence[0])
        if len(sequence) >= MIN_WORD_CHARS:
            if previous_sequence:
                yield previous_sequence
            previous_sequence, previous_uses_spaces = sequence, separator == " "
    if previous_sequence:
        yield previous_sequence


def _join_words(text: str, indices: list[int], spelling_index: SpellingIndex) -> list[Edit]:
    """Join the letters at `indices` into one lexicon word, two of them, or one unknown word.

    For one lexicon word, a leading or trailing one-letter word such as "a" may be excluded.
    """
    start = int(text[indices[0]] in _ONE_LETTER_WORDS)
    end = len(indices) - (text[indices[-1]] in _ONE_LETTER_WORDS)
    for word_indices in (indices, indices[start:], indices[:end], indices[start:end]):
        if edit := _join_lexicon_word(text, word_indices, spelling_index):
            return [edit]
    if len(indices) <= _MAX_WORD_PAIR_LETTERS:
        for split_index in range(
            _MIN_AMBIGUOUS_WORD_LETTERS, len(indices) - _MIN_AMBIGUOUS_WORD_LETTERS + 1
        ):
            left = _join_lexicon_word(text, indices[:split_index], spelling_index)
            if left and (right := _join_lexicon_word(text, indices[split_index:], spelling_index)):
                return [left, right]
    letters = "".join(text[index] for index in indices)
    has_emoji = _ANY_EMOJI.search(text, indices[0], indices[-1])
    if len(letters) > MIN_WORD_CHARS and letters.isalpha() and not has_emoji:
        # Unless they are joined, the letters of "h e l l o" would match one-letter terms.
        return [(indices[0], indices[-1] + 1, letters)]
    return []


def _join_lexicon_word(text: str, indices: list[int], spelling_index: SpellingIndex) -> Edit | None:
    letters = "".join(text[index] for index in indices)
    word = spelling_index.resolve_word(letters, include_phrases=True)
    if not word and not letters.isascii():
        word = spelling_index.resolve_word(
            "".join(map(to_latin_homoglyph, letters)), include_phrases=True
        )
    return (indices[0], indices[-1] + 1, word) if word else None
