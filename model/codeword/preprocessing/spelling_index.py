"""Resolve leetspeak ("w33d") and elongated ("weeeed") tokens to lexicon words."""

import re
from bisect import bisect_left
from collections.abc import Collection, Sequence

from codeword.preprocessing.ascii import create_ascii_translator

# The most probable letter is first. A digit may also represent itself, as in "8b4ll".
_LETTERS_BY_LEET_CHARACTER = dict(
    zip(
        "0123456789@$!|+",
        ["o0", "il1", "z2", "e3", "a4", "s5", "gb6", "t7", "b8", "g9", "a", "s", "il", "li", "t"],
        strict=True,
    )
)
LEET_CHARACTERS = "".join(_LETTERS_BY_LEET_CHARACTER)
_to_most_probable_letters = create_ascii_translator(
    {character: letters[0] for character, letters in _LETTERS_BY_LEET_CHARACTER.items()}
)
_ELONGATION = re.compile(r"(.)\1\1+")
_OMITTED_IN_HASHTAG = re.compile(r"[ '.]")

_UNITS = (
    "st|nd|rd|th|[ap]m|[mku]?gs?|mcg|lbs?|oz|[mc]?l|[mckn]?m|in|ft|yds?|mi|mph|k|[kmgt]b|[kmg]?hz"
    "|m?s|secs?|mins?|hrs?|yrs?|yo|ers?|ish|ga|gr|cal|ct|pts?|cc|hp|ip|ea"
)
NUMERIC_TOKEN = re.compile(
    rf"""
    [^a-z]*
    | \$?\d+(?:[a-qs-z]|{_UNITS})\+?   # a quantity
    | [a-z](?:[1-9]\d*|0)           # a model name such as "a55"
    | [b-df-hj-np-tv-z]+\++         # or "ps+"
    | \d+[xv]\d+                    # 4x4 and 3v3
    """,
    re.VERBOSE,
)
# Shorter obfuscated words are indistinguishable from ordinary tokens such as "4k" and "ooo".
MIN_WORD_CHARS = 3
# Elongated words are exempt from that minimum, except "zzzz", "xxxx" and initials such as "bbb".
_ELONGATED_SHORT_WORD = re.compile(r"([^\Wamowxz\d])\1{3,}|([a-z])\2*(?!\2)[a-z\d]+")


class SpellingIndex:
    """A prefix index of a lexicon's `words`, and of the multiword terms among its `term_keys`."""

    def __init__(self, words: Collection[str], term_keys: Collection[str]) -> None:
        self.words = frozenset(words)
        self._phrases = {
            _OMITTED_IN_HASHTAG.sub("", key): key
            for key in sorted(key for key in term_keys if " " in key)
        }
        self._sorted_words = sorted({*words, *self._phrases})

    def resolve_word(self, token: str, *, include_phrases: bool = False) -> str | None:
        """Return the lexicon word that `token` spells, or None.

        With `include_phrases`, `token` may also spell a multiword term without its spaces.
        """
        min_chars = MIN_WORD_CHARS
        if _ELONGATED_SHORT_WORD.fullmatch(token) and _ELONGATION.search(token):
            min_chars = 1
        elif len(set(token)) == 1:
            return None
        for decoding in (token, *self._find_decodings(token)):
            if decoding in self.words:
                if len(decoding) >= min_chars and not decoding.isdigit():
                    return decoding
            elif include_phrases and decoding in self._phrases:
                return self._phrases[decoding]
        return None

    def resolve_phrase(self, tokens: Sequence[str]) -> str | None:
        """Return the multiword term that `tokens` spell with one token per word, or None."""
        terms = (
            self._phrases.get(decoding, "") for decoding in self._find_decodings("".join(tokens))
        )
        return next((term for term in terms if term.count(" ") == len(tokens) - 1), None)

    def _find_decodings(self, token: str) -> list[str]:
        """Return the decodings of `token` that are prefixes of indexed words, longest first.

        Other prefixes are pruned at each character, so the search does not grow exponentially.
        """
        if token.isascii() and NUMERIC_TOKEN.fullmatch(token):
            return []
        is_elongated = _ELONGATION.search(_to_most_probable_letters(token))
        prefixes = [""]
        for character in _ELONGATION.sub(r"\1\1\1", token) if is_elongated else token:
            next_prefixes = []
            for prefix in prefixes:
                for letter in _LETTERS_BY_LEET_CHARACTER.get(character, character):
                    if self._has_prefix(prefix + letter):
                        next_prefixes.append(prefix + letter)
                    if is_elongated and prefix.endswith(letter):
                        next_prefixes.append(prefix)
            if not next_prefixes:
                return []
            prefixes = list(dict.fromkeys(next_prefixes))
        return sorted(prefixes, key=len, reverse=True)

    def _has_prefix(self, prefix: str) -> bool:
        index = bisect_left(self._sorted_words, prefix)
        return index < len(self._sorted_words) and self._sorted_words[index].startswith(prefix)


def guess_word(token: str) -> str:
    """Decode `token` without a lexicon: use the most probable letters and collapse elongations."""
    return _ELONGATION.sub(r"\1", _to_most_probable_letters(token))
