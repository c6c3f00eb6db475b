"""Identity terms, which are removed from the model's input so that they cannot bias a score."""

import re
from collections.abc import Iterable

IDENTITY_TERMS = """
aboriginal afghan african american arab asian australian black brazilian british brown canadian
caribbean caucasian chinese colombian cuban dominican english european filipino french german
haitian hispanic indian indigenous iranian iraqi irish israeli italian jamaican japanese korean
latina latino latinx mexican moroccan native nigerian pakistani palestinian polish roma romanian
russian scottish somali spanish syrian thai turkish ukrainian vietnamese welsh white
immigrant migrant refugee foreign undocumented
agnostic atheist buddhist catholic christian hindu islamic jew jewish mormon muslim protestant sikh
asexual bi bisexual cis cisgender gay heterosexual homosexual intersex lesbian lgbt lgbtq nonbinary
non-binary pansexual queer straight trans transgender transsexual female male
autistic blind deaf disabled neurodivergent paralysed paralyzed elderly middle-aged
""".split()  # noqa: SIM905


def compile_word_pattern(words: Iterable[str]) -> re.Pattern[str]:
    """Compile a pattern for `words` in normalized text, with an optional plural "s" and hyphen."""
    alternatives = "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"\b(?:{alternatives})s?\b-?")
