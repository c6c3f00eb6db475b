"""Create synthetic code words by substituting benign words for drug names and slang."""

import re
from collections.abc import Mapping
from pathlib import Path

from benchmarks.harness.scan_job import load_posts

DRUG_TERMS = [
    *("weed", "acid", "coke", "molly", "dope", "oxy", "shrooms", "pot", "meth", "hash", "tabs"),
    *("joint", "heroin", "cocaine", "xanax", "lsd", "mdma", "fentanyl", "ketamine", "marijuana"),
    *("adderall", "suboxone"),
]
# These range from rare to frequent in drug forums, where literal occurrences mask coded ones.
BENIGN_WORDS = [
    *("pencil", "banana", "window", "garden", "ladder", "carpet", "kettle", "rabbit", "orange"),
    *("water", "table", "music", "coffee", "pizza", "jacket", "bottle", "ticket", "candle"),
    *("letter", "school", "engine", "mirror", "basket", "sock", "cloud", "bread", "chair"),
    *("phone", "apple", "yellow", "spoon", "cousin", "tennis ball", "fruit cake", "duct tape"),
]


def load_texts(path: Path) -> list[str]:
    """Return the text of each valid post in `path`."""
    return [post.text for post in load_posts(path)]


def compile_word_pattern(*words: str) -> re.Pattern[str]:
    """Return a case-insensitive pattern that matches any of `words` between word boundaries."""
    return re.compile(rf"\b(?:{'|'.join(words)})\b", re.IGNORECASE | re.ASCII)


def substitute_terms(text: str, substitutions: Mapping[str, str]) -> str:
    """Replace each lowercase key of `substitutions` in `text` with its value, ignoring case."""
    pattern = compile_word_pattern(*substitutions)
    return pattern.sub(lambda match: substitutions[match[0].lower()], text)
