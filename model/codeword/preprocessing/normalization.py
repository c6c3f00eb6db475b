"""Fold the Unicode, HTML and whitespace variants of a text to one lowercase form."""

import html
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex
from anyascii import anyascii

from codeword.preprocessing.ascii import create_ascii_translator, extract_non_ascii
from codeword.preprocessing.homoglyphs import (
    NON_LATIN_LETTER,
    decode_decorative_letter,
    to_latin_homoglyph,
)
from codeword.preprocessing.offset_mapping import Edit, MappedText

_SURROGATE = re.compile("[\ud800-\udfff]")
_HTML_ENTITY = re.compile(r"&(?:amp;)?#?[A-Za-z0-9]{2,8};")
_URL = re.compile(r"(?:https?://|www\.(?<![a-z]www\.))[!#-'*-;=?-\\^-~]+")
_REPEATED_SPACES = re.compile("  +")
_replace_control_characters = create_ascii_translator({"".join(map(chr, [*range(32), 127])): " "})

_NON_ASCII_GRAPHEME = regex.compile(r"[\x00-\x7f]\p{M}+|[^\x00-\x7f][\p{M}\p{Emoji_Modifier}]*")
_IGNORABLE = regex.compile(r"[\p{Mn}\p{Me}\p{Emoji_Modifier}\p{Default_Ignorable_Code_Point}]")
_TRANSLITERABLE = regex.compile(r"[\p{Latin}\p{P}\p{Z}\p{Cc}\p{Uppercase}]")
_SINGLE_CHARACTER_WORD = regex.compile(
    r"[\p{S}\p{C}\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u30fc]"
)

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}\p{Cf}]+")
_LATIN_LETTER = regex.compile(r"[\p{Latin}\U0001d400-\U0001d6a3]")  # includes mathematical letters
_LETTER_BY_CURRENCY = {"€": "e", "£": "l", "¢": "c", "¥": "y"}
_CURRENCY_IN_WORD = regex.compile(r"(?i)(?<=[a-z][€£¢¥]?).(?![€£¢¥]?\d)|(?<!\d).[€£¢¥]?[a-z]")


def replace_surrogates(text: str) -> str:
    """Replace each surrogate in `text` with U+FFFD, which preserves offsets.

    A client that truncates text inside an emoji leaves a lone surrogate.
    """
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def normalize_text(text: str) -> MappedText:
    """Fold case, accents, HTML entities and spaces in `text`, and replace each URL with `[url]`."""
    mapped = MappedText(text)
    # Few posts need any one pass, and a substring test is many times faster than a regex search.
    if "&" in text:
        mapped = mapped.apply_edits(
            (*entity.span(), html.unescape(html.unescape(entity[0])))  # forums often escape twice
            for entity in _HTML_ENTITY.finditer(text)
        )
    if not mapped.text.isascii():
        if NON_LATIN_LETTER.search(extract_non_ascii(mapped.text)):
            mapped = mapped.apply_edits(_find_mixed_script_edits(mapped.text))
        mapped = mapped.apply_edits(_find_folding_edits(mapped.text))
    mapped = MappedText(_replace_control_characters(mapped.text.lower()), mapped.offset_maps)
    if "://" in mapped.text or "www." in mapped.text:
        mapped = mapped.apply_edits((*url.span(), "[url]") for url in _URL.finditer(mapped.text))
    if "  " in mapped.text:
        mapped = mapped.apply_edits(
            (*spaces.span(), " ") for spaces in _REPEATED_SPACES.finditer(mapped.text)
        )
    return mapped


def _find_folding_edits(text: str) -> Iterator[Edit]:
    first_non_ascii_offset = text.find(extract_non_ascii(text)[:1])
    for grapheme in _NON_ASCII_GRAPHEME.finditer(text, max(0, first_non_ascii_offset - 1)):
        # Fold only the base character. Its marks are dropped, but remain in the original span.
        start, end = grapheme.span()
        base = text[start]
        if base in _LETTER_BY_CURRENCY and _CURRENCY_IN_WORD.match(text, start):
            base = _LETTER_BY_CURRENCY[base]
        yield start, end, _fold_character(base)


@lru_cache(maxsize=8192)
def _fold_character(character: str) -> str:
    if character.isascii():
        return character
    if _IGNORABLE.match(character):
        return ""
    if letter := decode_decorative_letter(character):
        return letter
    if (
        _SINGLE_CHARACTER_WORD.match(character)
        and not character.isupper()
        and not character.islower()
    ):
        # An emoji, or a character of a script that has no spaces, is a word by itself.
        return f" {character} "
    unaccented = _IGNORABLE.sub("", unicodedata.normalize("NFKD", character).casefold())
    return _TRANSLITERABLE.sub(lambda match: anyascii(match[0]) or " ", unaccented)


def _find_mixed_script_edits(text: str) -> Iterator[Edit]:
    """Replace the homoglyphs in each word of `text` that also has a Latin letter."""
    for word in _WORD.finditer(text):
        if not word[0].isascii() and _LATIN_LETTER.search(word[0]):
            for letter in NON_LATIN_LETTER.finditer(text, *word.span()):
                yield letter.start(), letter.end(), to_latin_homoglyph(letter[0])
