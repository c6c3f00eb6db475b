"""Reverse the obfuscations that can be distinguished from ordinary text only with a lexicon."""

import re
from collections.abc import Iterator
from itertools import pairwise, product
from string import ascii_lowercase

import regex
from ahocorasick_rs import AhoCorasick, Implementation

from codeword.preprocessing.ascii import extract_non_ascii
from codeword.preprocessing.homoglyphs import EXACT_HOMOGLYPHS, NON_LATIN_LETTER, to_latin_homoglyph
from codeword.preprocessing.normalization import normalize_text
from codeword.preprocessing.offset_mapping import Edit, MappedText
from codeword.preprocessing.spaced_letters import join_spaced_letters
from codeword.preprocessing.spelling_index import (
    LEET_CHARACTERS,
    MIN_WORD_CHARS,
    NUMERIC_TOKEN,
    SpellingIndex,
    guess_word,
)

# An elongated word contains a tripled letter, and a leetspeak word a letter next to a substitute.
_OBFUSCATION_PREFILTER = AhoCorasick(
    [letter * 3 for letter in ascii_lowercase]
    + ["".join(pair) for pair in product(ascii_lowercase, LEET_CHARACTERS.replace("!", ""))]
    + ["".join(pair) for pair in product(LEET_CHARACTERS, ascii_lowercase)]
    + ["!" + character for character in LEET_CHARACTERS.replace("!", "")],
    implementation=Implementation.DFA,
)
_LEET_TOKEN = re.compile(f"[a-z{LEET_CHARACTERS}]+")
# If a token resolves to no word, each of these patterns treats more of its symbols as punctuation.
_SUBTOKEN_PATTERNS = (re.compile("[a-z0-9@$]+"), re.compile("[a-z0-9]+"))
_PREVIOUS_WORD = regex.compile(f"(?r)[a-z{LEET_CHARACTERS}]++[ -]")  # (?r) matches in reverse
_NEXT_WORD = re.compile(f"[ -][a-z{LEET_CHARACTERS}]+(?<!!)")
_MAX_NEIGHBORS_PER_SIDE = 2
# A post is fully obfuscated if over this many words, and over a third of all, are obfuscated.
_FULL_OBFUSCATION_WORD_THRESHOLD = 3

_UNICODE_WORD = regex.compile(r"[\p{L}\p{N}]+")
_LATIN_LETTER = re.compile("[a-z]")
_CONTEXT_CHARS = 40

_HASHTAG = re.compile(r"#(?<![\w&]#)([a-z0-9]+)")
_CAMEL_CASE_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


def deobfuscate_text(original: str, spelling_index: SpellingIndex) -> MappedText:
    """Normalize `original`, and restore the obfuscated words that `spelling_index` resolves.

    Regexes are slow over whole posts, so each pass runs only where a fast prefilter matches.
    """
    mapped = join_spaced_letters(normalize_text(original), original, spelling_index)
    if not mapped.text.isascii() and NON_LATIN_LETTER.search(extract_non_ascii(mapped.text)):
        mapped = mapped.apply_edits(_find_homoglyph_edits(mapped, original, spelling_index))
    if "#" in mapped.text:
        mapped = mapped.apply_edits(_find_hashtag_edits(mapped, original, spelling_index))
    if matches := _OBFUSCATION_PREFILTER.find_matches_as_indexes(mapped.text):
        mapped = mapped.apply_edits(
            _find_spelling_edits(mapped.text, [start for _, start, _ in matches], spelling_index)
        )
    return mapped


def _find_spelling_edits(
    text: str, match_offsets: list[int], spelling_index: SpellingIndex
) -> list[Edit]:
    """Return the edits that restore the leetspeak and elongated words at `match_offsets`."""
    edits: list[Edit] = []
    unresolved: list[tuple[int, str]] = []
    end = 0
    for offset in match_offsets:
        if offset >= end and (token_suffix := _LEET_TOKEN.match(text, offset)):
            start = end + len(text[end:offset].rstrip(ascii_lowercase + LEET_CHARACTERS))
            end = token_suffix.end()
            token = text[start:end].rstrip("!")
            if token in spelling_index.words:
                continue
            if NUMERIC_TOKEN.fullmatch(token):
                if len(token) <= MIN_WORD_CHARS:  # it may be a word, such as "4nd" or "0f"
                    unresolved.append((start, token))
            elif token_edits := list(_find_token_edits(token, start, spelling_index)):
                min_start = edits[-1][1] if edits else 0
                if phrase_edit := _find_phrase_edit(
                    text, min_start, start, start + len(token), spelling_index
                ):
                    token_edits, end = [phrase_edit], phrase_edit[1]
                    while unresolved and unresolved[-1][0] >= phrase_edit[0]:
                        unresolved.pop()
                edits += token_edits
            else:
                unresolved.append((start, token))
    if edits:
        unresolved = [
            (start, token)
            for start, token in unresolved
            if not _contains_lexicon_word(token, spelling_index)
        ]
        # A post with many obfuscated terms also obfuscates other words, which the model needs.
        is_fully_obfuscated = len(edits) + len(unresolved) > max(
            _FULL_OBFUSCATION_WORD_THRESHOLD, text.count(" ") / 3
        )
        if is_fully_obfuscated or sum(not text[start:end].isalpha() for start, end, _ in edits) > 1:
            edits += (
                (start, start + len(token), guess_word(token))
                for start, token in unresolved
                if token and (is_fully_obfuscated or not NUMERIC_TOKEN.fullmatch(token))
            )
    return sorted(edits)


def _contains_lexicon_word(token: str, spelling_index: SpellingIndex) -> bool:
    subtokens = _SUBTOKEN_PATTERNS[-1].findall(token)
    return any(
        len(subtoken) >= MIN_WORD_CHARS and subtoken in spelling_index.words
        for subtoken in subtokens
    )


def _find_phrase_edit(
    text: str, min_start: int, start: int, end: int, spelling_index: SpellingIndex
) -> Edit | None:
    """Extend the resolved word `text[start:end]` to a multiword term, not before `min_start`.

    This restores words that are too ambiguous alone, such as the "0n" of "h4rd 0n".
    """
    starts, ends = [start], [end]
    for _ in range(_MAX_NEIGHBORS_PER_SIDE):
        if previous_word := _PREVIOUS_WORD.match(
            text, max(min_start, starts[0] - _CONTEXT_CHARS), starts[0]
        ):
            starts.insert(0, previous_word.start())
        if next_word := _NEXT_WORD.match(text, ends[0], ends[0] + _CONTEXT_CHARS):
            ends.insert(0, next_word.end())
    for phrase_start, phrase_end in product(starts, ends):
        tokens = text[phrase_start:phrase_end].replace("-", " ").split()
        if len(tokens) > 1 and (term := spelling_index.resolve_phrase(tokens)):
            return phrase_start, phrase_end, term
    return None


def _find_token_edits(
    token: str, start: int, spelling_index: SpellingIndex, depth: int = 0
) -> Iterator[Edit]:
    """Resolve `token`, which is at offset `start`, or else resolve its subtokens recursively."""
    if token.lstrip("@!|+").rstrip("|+") in spelling_index.words:
        return
    if word := spelling_index.resolve_word(token):
        yield start, start + len(token), word
    elif not token.isalnum():
        for match in _SUBTOKEN_PATTERNS[depth].finditer(token):
            yield from _find_token_edits(match[0], start + match.start(), spelling_index, depth + 1)


def _find_homoglyph_edits(
    mapped: MappedText, original: str, spelling_index: SpellingIndex
) -> Iterator[Edit]:
    """Restore words that have no Latin letter, unless their context is mostly non-Latin too."""
    for match in _UNICODE_WORD.finditer(mapped.text):
        if match[0].isascii() or match[0] in spelling_index.words:
            continue
        start, end = match.span()
        context = (
            mapped.text[max(0, start - _CONTEXT_CHARS) : start]
            + mapped.text[end : end + _CONTEXT_CHARS]
        )
        if len(NON_LATIN_LETTER.findall(context)) <= len(_LATIN_LETTER.findall(context)):
            original_word = original[slice(*mapped.get_original_span(start, end))]
            latin_word = normalize_text("".join(map(to_latin_homoglyph, original_word))).text
            if (
                replacement := latin_word
                if EXACT_HOMOGLYPHS.issuperset(match[0])
                else spelling_index.resolve_word(latin_word)
            ):
                yield start, end, replacement


def _find_hashtag_edits(
    mapped: MappedText, original: str, spelling_index: SpellingIndex
) -> Iterator[Edit]:
    """Resolve each hashtag as one term, or else split it by case, as in #SmokeWeedDaily."""
    for hashtag in _HASHTAG.finditer(mapped.text):
        start, end = hashtag.span(1)
        if term := spelling_index.resolve_word(hashtag[1], include_phrases=True):
            yield start, end, term
            continue
        original_hashtag = original[slice(*mapped.get_original_span(start, end))]
        if original_hashtag.lower() == hashtag[1]:
            for pair in pairwise(_CAMEL_CASE_WORD.finditer(original_hashtag)):
                words = [match[0].lower() for match in pair if match[0].isalpha()]
                if any(
                    len(word) >= MIN_WORD_CHARS and word in spelling_index.words for word in words
                ):
                    yield start + pair[0].end(), start + pair[0].end(), " "
