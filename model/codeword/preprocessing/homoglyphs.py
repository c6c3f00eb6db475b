# ruff: noqa: RUF001
"""Map homoglyphs to Latin letters by shape, where transliteration would map them by sound."""

import re
import unicodedata
from functools import lru_cache
from string import ascii_lowercase

import regex


def _parse_homoglyph_table(groups: str) -> dict[str, str]:
    """Parse space-separated `groups`, each a Latin letter followed by its homoglyphs."""
    return {homoglyph: group[0] for group in groups.split() for homoglyph in group[1:]}


# These scripts also occur in ordinary text, so a letter is mapped only if its word counts as Latin.
# The table is case-sensitive: Greek nu resembles v in lowercase and N in uppercase.
# The range at the end is the regional indicators, pairs of which form flag emoji.
_CONTEXTUAL_HOMOGLYPHS = _parse_homoglyph_table(
    "aаАαΑ bвВьЬβΒ cсСϲϹς dԁԀ eеЕєЄεΕ fϜ gԌց hһҺнНΗհ iіІιΙӀ jјЈϳͿ kкКκΚ lӏԼ mмМΜϺ nпηΝոռ "
    "oоОοΟσօՕ pрРρΡ qԛԚզ rг sѕЅՏ tтТτΤ uυμսՍ vνѵѴ wԝԜѡшШω xхХχΧ yуУүҮγΥ zΖ"
) | dict(zip(map(chr, range(0x1F1E6, 0x1F200)), ascii_lowercase, strict=True))
# Cherokee, Lisu, Coptic and Canadian syllabics, as decorative text generators use them.
_DECORATIVE_HOMOGLYPHS = _parse_homoglyph_table(
    "aᎪꓮᗩ bᏴꓐᗷ cᏟꓚⲥᑕ dᎠꓓᗪ eᎬꓰᗴ fꓝᖴ gᏀꓖ hᎻꓧᕼ iᎥꓲ jᎫꓙᒍ kᏦꓗ lᏞꓡᒪ mᎷꓟᗰ nꓠᑎ oꓳⲟᗝ pᏢꓑⲣᑭ qᑫ rᎡᏒꓣᖇ "
    "sᏚꓢᔕ tᎢꓔ uꓴᑌ vᏙꓦᐯ wᎳᏔꓪᗯ xꓫ᙭ yᎩꓬ zᏃꓜᘔ"
)
_ENCLOSED_LETTER_NAME = re.compile(r"(?:CIRCLED|SQUARED|PARENTHESIZED) LATIN \w+ LETTER (\w)$")

EXACT_HOMOGLYPHS = frozenset("аеіорсѕух")
"""Cyrillic letters that are visually identical to Latin letters."""
NON_LATIN_LETTER = regex.compile(r"[\p{Cyrillic}\p{Greek}\p{Armenian}]")


def decode_decorative_letter(character: str) -> str | None:
    """Return the Latin letter of which `character` is a decorative form, or None."""
    match = _ENCLOSED_LETTER_NAME.search(unicodedata.name(character, ""))
    return match[1].lower() if match else _DECORATIVE_HOMOGLYPHS.get(character)


@lru_cache(maxsize=8192)
def to_latin_homoglyph(character: str) -> str:
    """Return the Latin letter that `character` resembles, ignoring accents, or else `character`."""
    base = unicodedata.normalize("NFKD", character)[0]
    return _CONTEXTUAL_HOMOGLYPHS.get(character) or _CONTEXTUAL_HOMOGLYPHS.get(base, character)
