"""Measure F1 on labeled excerpts: unchanged, and with the target word or every word obfuscated."""

import argparse
import re
from collections.abc import Callable
from itertools import product
from pathlib import Path
from random import Random

from msgspec.structs import replace

from codeword import Detector, Flag
from codeword.evaluation.metrics import BinaryMetrics
from codeword.io.label_reader import read_labels
from codeword.labels import Label

type Obfuscator = Callable[[str, Random], str]

_WORD_PATTERN = re.compile(r"[A-Za-z]+")


def _create_substitution_obfuscator(letters: str, replacements: str) -> Obfuscator:
    """Return an obfuscator that maps `letters` to `replacements`, position by position.

    It always replaces one eligible letter of a word, and each other one with probability 0.5.
    """

    def substitute_letters(word: str, rng: Random) -> str:
        options_by_index = [
            [new for old, new in zip(letters, replacements, strict=True) if old == letter.lower()]
            for letter in word
        ]
        eligible_indices = [index for index, options in enumerate(options_by_index) if options]
        forced_index = rng.choice(eligible_indices or [0])
        return "".join(
            rng.choice(options)
            if options and (index == forced_index or rng.random() < 0.5)
            else letter
            for index, (letter, options) in enumerate(zip(word, options_by_index, strict=True))
        )

    return substitute_letters


def _repeat_random_letter(word: str, rng: Random) -> str:
    index = rng.randrange(len(word))
    return word[:index] + word[index] * rng.randint(2, 5) + word[index:]


_OBFUSCATORS: dict[str, Obfuscator] = {
    "leetspeak": _create_substitution_obfuscator("aaeiiosst", "4@31!05$7"),
    "homoglyphs": _create_substitution_obfuscator("aceijopsxy", "асеіјорѕху"),  # noqa: RUF001
    "accents": _create_substitution_obfuscator("aeiounc", "áèïöúñç"),
    "zero-width": lambda word, rng: rng.choice("\u200b\u200d\xad\u2060").join(word),
    "repeated letters": _repeat_random_letter,
    "spaced letters": lambda word, rng: rng.choice(" .-_*").join(word),
}


def obfuscate_label(label: Label, obfuscator: Obfuscator, rng: Random, all_words: bool) -> Label:
    """Apply `obfuscator` to the target span of `label`, or with `all_words` to its entire text."""

    def obfuscate_words(text: str) -> str:
        return _WORD_PATTERN.sub(lambda match: obfuscator(match[0], rng), text)

    left, right = label.text[: label.start], label.text[label.end :]
    target = obfuscate_words(label.text[label.start : label.end])
    if all_words:
        left, right = obfuscate_words(left), obfuscate_words(right)
    return replace(label, text=left + target + right, start=len(left), end=len(left + target))


def _is_flagged(label: Label, flags: list[Flag]) -> bool:
    return any(flag.start < label.end and label.start < flag.end for flag in flags)


def main() -> None:
    """Print a Markdown table of F1 by obfuscation type."""
    parser = argparse.ArgumentParser("python -m benchmarks.disguises", description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("lexicon", type=Path, nargs="?")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    detector = Detector.load(lexicon=arguments.lexicon, device="cpu")
    labels = read_labels(arguments.labels)
    rng = Random(arguments.seed)
    conditions = list(product(_OBFUSCATORS.values(), (False, True)))
    predictions_by_label = []
    for label in labels:
        # In one batch, variants that deobfuscate to the same text are scored only once.
        variants = [label]
        variants += (
            obfuscate_label(label, obfuscator, rng, all_words)
            for obfuscator, all_words in conditions
        )
        flag_lists = detector.scan(variant.text for variant in variants)
        predictions_by_label.append(list(map(_is_flagged, variants, flag_lists, strict=True)))

    targets = [label.coded for label in labels]
    f1_scores = (
        f"{BinaryMetrics.from_predictions(targets, predictions).f1:.3f}"
        for predictions in zip(*predictions_by_label, strict=True)
    )
    print("| Obfuscation | F1, target word | F1, every word |\n|---|---|---|")
    print(f"| none | {next(f1_scores)} | |")
    for name in _OBFUSCATORS:
        print(f"| {name} | {next(f1_scores)} | {next(f1_scores)} |")


if __name__ == "__main__":
    main()
